#include "policies/pacing/schedule.hpp"

#include <algorithm>

namespace tierd {
namespace {

// Loop devices and SSDs are never slow enough for a reader to notice.
constexpr Seconds kNoticeableLatency = 0.002;

bool is_open(const Window& window, Seconds into_week) {
  const auto day = static_cast<size_t>(into_week / kDay);
  const Seconds time = into_week - real(day) * kDay;
  if (window.opens < window.closes) return window.days[day] && time >= window.opens && time < window.closes;
  return (window.days[day] && time >= window.opens) || (window.days[(day + 6) % 7] && time < window.closes);
}

bool slowed_readers(const Circumstances& now) {
  return now.latency_now && now.last_step_length > tunables::kUnnoticedMove &&
         now.latency_during_step > std::max(kNoticeableLatency, tunables::kNoticeableSlowdown * *now.latency_now);
}

// Such a move lets go of the gaps on the HDDs, which then take all new data.
bool diverts_new_data(Motive motive) {
  return motive == Motive::landed_data || motive == Motive::hdd_gaps || motive == Motive::data_on_fast_device ||
         motive == Motive::cooled_files || motive == Motive::demoted_files;
}

}  // namespace

std::optional<Wait> reason_to_wait(const MoverSettings& settings, const Circumstances& circumstances) {
  const Seconds now = circumstances.now;
  if (circumstances.going_down) return Wait{WaitCode::going_down, "the machine is about to suspend or shut down"};
  if (now < circumstances.last_change + settings.start_delay) {
    return Wait{
        WaitCode::start_delay,
        "waiting " + duration_text(settings.start_delay) + " after the last start, mount, resume or change of disks",
        false, circumstances.last_change + settings.start_delay};
  }
  const auto open = [&](const Window& window) { return is_open(window, circumstances.into_week); };
  if (!settings.windows.empty() && std::ranges::none_of(settings.windows, open)) {
    return Wait{WaitCode::window,
                "waiting for " + join(settings.windows, " or ", [](const Window& window) { return window.text; })};
  }
  if (circumstances.on_battery && !settings.on_battery) return Wait{WaitCode::battery, "waiting for mains power"};
  if (settings.daily_budget && is_repair(circumstances.motive) &&
      circumstances.repeated_today >= std::max<Bytes>(*settings.daily_budget, 1)) {
    return Wait{WaitCode::budget,
                "today's budget of " + size_text(*settings.daily_budget) + " for repeat moves is spent" +
                    (circumstances.rival.empty() ? "" : ", after a balance by " + circumstances.rival)};
  }
  if (settings.asleep_after && circumstances.to_copy <= tunables::kBriefMigration &&
      now - circumstances.last_hdd_activity > *settings.asleep_after) {
    return Wait{WaitCode::asleep, "waiting until the HDDs are awake anyway"};
  }
  if (!circumstances.other_job.empty())
    return Wait{WaitCode::other_job, "waiting for " + circumstances.other_job + " to end"};
  if (circumstances.cleanup_since && now - *circumstances.cleanup_since < settings.max_defer) {
    return Wait{WaitCode::cleanup, "waiting for deleted snapshots to be cleaned up", false,
                *circumstances.cleanup_since + settings.max_defer};
  }
  if (circumstances.burst_since && diverts_new_data(circumstances.motive) &&
      now - *circumstances.burst_since < settings.max_defer) {
    return Wait{WaitCode::foreground, "new data is landing on the SSDs, and a drain would send it to the HDDs", false,
                *circumstances.burst_since + settings.max_defer};
  }
  // Opening a chunk copies nothing.
  if (circumstances.motive == Motive::write_room) return std::nullopt;
  const Seconds rested = now - circumstances.last_step_end;
  const double rest =
      claim_of(circumstances.motive) == Claim::none ? tunables::kRestForReaders : tunables::kRestBeforeRelief;
  const Seconds for_readers = std::min(settings.max_defer, rest * circumstances.last_step_length);
  if (slowed_readers(circumstances) && rested < for_readers) {
    return Wait{WaitCode::foreground, "the last move slowed readers down, and they are still reading", true,
                circumstances.last_step_end + for_readers};
  }
  const Seconds for_duty = circumstances.last_step_length * (1 / settings.duty_cycle - 1);
  if (rested < for_duty)
    return Wait{WaitCode::duty_cycle, "resting between moves", true, circumstances.last_step_end + for_duty};
  return std::nullopt;
}

}  // namespace tierd
