#include "reads/read_worker.hpp"

#include "base/clock.hpp"
#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

constexpr Seconds kSaveInterval = 30 * kMinute;
constexpr Seconds kRetrySteering = 30;

ReadControl control_for(const Filesystem& filesystem, const Paths& paths, EventSink& sink) {
  const ReadRecordFile file(paths.runtime_dir, filesystem.uuid, filesystem.instance);
  return {filesystem, file.load(),
          [file, &sink](const ReadRecord& record) { sink.write_file([=] { file.save(record); }); }};
}

// Without the chunk map they are known only where every member holds everything.
std::vector<Mirror> mirrors_in(const Survey& survey) {
  if (survey.layout) return mirrors_of(*survey.layout, survey.conditions.degradation.missing);
  Mirror whole{.weight = 1};
  for (const Member& member : survey.members) whole.copies.push_back(member.id);
  for (const Profile profile : {Profile::raid1, Profile::raid1c3, Profile::raid1c4}) {
    if (geometry(profile).copies == whole.copies.size() && Sysfs(survey.uuid()).uses(Kind::data, profile))
      return {whole};
  }
  return {};
}

}  // namespace

ReadWorker::ReadWorker(const Pool& pool, const Paths& paths, EventSink& sink, bool dry_run)
    : pool_(pool),
      sink_(sink),
      dry_run_(dry_run),
      control_(control_for(pool.filesystem, paths, sink)),
      offered_(Sysfs(pool.filesystem.uuid).read_policies()),
      next_save_(uptime() + kSaveInterval) {}

void ReadWorker::update(const Pool& pool) { pool_ = pool; }

ReadAuthority ReadWorker::authority() const {
  const auto& pin = control_.record().pin;
  return {pool_.config.read_policy, pool_.managed, pin ? std::optional(pin->policy) : std::nullopt, foreign_};
}

bool ReadWorker::tick(const std::shared_ptr<const Survey>& survey, Seconds interval) {
  // Between an unmount and the news of it, every device would look missing.
  if (!survey || Sysfs(pool_.filesystem.uuid).instance() != pool_.filesystem.instance) return false;
  if (std::exchange(survey_, survey) != survey) {
    monitor_.follow(*survey);
    mirrors_ = mirrors_in(*survey);
  }
  const auto verdicts = monitor_.sample(interval);
  if (Sysfs(pool_.filesystem.uuid).instance() != pool_.filesystem.instance) return false;
  count_reads();
  try {
    if (uptime() >= next_try_) steer();
  } catch (const Error& error) {
    next_try_ = uptime() + kRetrySteering;
    if (std::exchange(trouble_, error.what()) != error.what())
      report({"read-policy", "failed", trouble_, Severity::warning});
  }
  for (Event verdict : verdicts) {
    const DevId id = verdict.devid.value_or(0);
    const bool sick = monitor_.health().at(id).sick();
    if (sick) verdict.message += ". " + steering_advice(id);
    const auto disks = std::ranges::find(survey->members, id, &Member::id)->block.value_or(BlockDevice{}).disks;
    sink_.report(pool_.filesystem, verdict, sick && !disks.empty() ? disks.front().name : "");
  }
  // The database may be on the pool, and must not wake it.
  if (uptime() >= next_save_ && monitor_.load().in_use()) save_statistics();
  return std::ranges::any_of(monitor_.health(), [](const auto& entry) { return entry.second.has_pool_news(); });
}

bool ReadWorker::take_lock() {
  if (!lock_ && !dry_run_) lock_ = Lock::try_take(pool_.filesystem.uuid, Lock::Purpose::steering);
  return lock_ || dry_run_;
}

void ReadWorker::steer() {
  if (offered_.modes.size() > 1 && !dry_run_) notice_foreign_write();
  if (const auto pin = control_.record().pin; pin && pin->until && uptime() >= *pin->until && !dry_run_) unpin();
  const ReadMode now = mode();
  if (now == ReadMode::observed) {
    // What an earlier config or a killed daemon left.
    if (control_.record() != ReadRecord{} && !dry_run_ && take_lock()) finish(true);
    lock_.reset();
    return;
  }
  if (!take_lock()) throw Error("another tierd steers this filesystem's reads");
  control_.set_queue_safe_when_degraded(pool_.config.queue_safe_when_degraded);
  if (control_.is_dangerous(offered_.current)) {
    write({}, {"read-policy", "degraded",
               "switched reads from " + offered_.current.text() +
                   " to pid: a device is missing, and that crashes some kernels",
               Severity::warning});
  }
  if (const auto required = authority().required(offered_)) hold(*required);
  if (now == ReadMode::automatic) choose();
  if (dry_run_) return;
  if (now == ReadMode::off) hand_back();
  const bool sick = std::ranges::any_of(monitor_.health(), [](const auto& entry) { return entry.second.sick(); });
  if (const auto event = control_.cap_readahead(sick ? pool_.config.readahead_cap : std::nullopt)) report(*event);
  if (now == ReadMode::off) return;
  for (const DevId id : schedule_.due({monitor_.health(), monitor_.load(), mirrors_, offered_, uptime()})) {
    if (prober_.probe(*survey_, id)) monitor_.load().note_probe(id);
  }
}

// A queue policy that was left for a missing device's sake comes back with the device.
void ReadWorker::hand_back() {
  const auto& original = control_.record().original;
  if (!original || control_.objection_to(*original)) return;
  if (const auto event = control_.restore_policy()) report(*event);
  offered_ = Sysfs(pool_.filesystem.uuid).read_policies();
}

void ReadWorker::notice_foreign_write() {
  const OfferedPolicies seen = Sysfs(pool_.filesystem.uuid).read_policies();
  if (seen.modes.size() < 2 || std::exchange(offered_, seen).current == seen.current) return;
  if (mode() == ReadMode::observed || mode() == ReadMode::off) return;
  foreign_ = true;
  report({"read-policy", "foreign",
          "someone else set the read policy to " + seen.current.text() +
              "; it is left alone until `tierd unpin` or a reload",
          Severity::warning});
}

void ReadWorker::hold(const RequiredPolicy& required) {
  const auto& [wanted, cause, why] = required;
  if (wanted.is_met_by(offered_.current)) return trouble_.clear();
  if (const auto objection = control_.objection_to(wanted)) {
    const std::string message = "cannot set " + wanted.text() + ": " + *objection;
    if (std::exchange(trouble_, message) != message) report({"read-policy", "refused", message, Severity::warning});
    return;
  }
  write(wanted,
        {"read-policy", cause, "switched reads from " + offered_.current.text() + " to " + wanted.text() + ": " + why});
}

void ReadWorker::choose() {
  trouble_.clear();
  if (offered_.modes.size() < 2 || mirrors_.empty()) return;
  OfferedPolicies allowed = offered_;
  const bool degraded = std::ranges::any_of(monitor_.health(),
                                            [](const auto& entry) { return entry.second.health() == Health::missing; });
  if (degraded) std::erase_if(allowed.modes, [](const std::string& mode) { return ReadPolicy{mode}.follows_queues(); });
  // Where the config vouches for the kernel, the policy stays. It could not be written again if it were left.
  if (degraded && offered_.current.follows_queues()) return;
  const bool balancing = monitor_.load().in_use() && Sysfs(pool_.filesystem.uuid).exclusive_operation() == "balance";
  if (const auto chosen =
          chooser_.decide({monitor_.health(), monitor_.load(), mirrors_, allowed, uptime(), balancing})) {
    write(chosen->to, chosen->event);
  }
}

void ReadWorker::write(const ReadPolicy& policy, Event event) {
  if (dry_run_) {
    event.message = "dry run: would have " + event.message;
  } else {
    control_.write(policy);
  }
  offered_.current = control_.record().written && !dry_run_ ? *control_.record().written : policy;
  monitor_.load().restart();
  trouble_.clear();
  ++switches_;
  report(event);
}

void ReadWorker::pin(const ReadPolicy& policy, std::optional<Seconds> duration) {
  if (dry_run_) throw Error("the daemon is in a dry run, and changes nothing");
  if (!take_lock()) throw Error("another tierd steers this filesystem's reads");
  control_.pin({policy, duration ? std::optional(uptime() + *duration) : std::nullopt});
  offered_ = Sysfs(pool_.filesystem.uuid).read_policies();
  foreign_ = false;
  ++switches_;
  report({"read-policy", "pin",
          "pinned reads to " + policy.text() + (duration ? " for " + duration_text(*duration) : "")});
}

void ReadWorker::unpin() {
  if (dry_run_) throw Error("the daemon is in a dry run, and changes nothing");
  const ReadMode before = mode();
  if (before != ReadMode::pinned && before != ReadMode::foreign) return;
  foreign_ = false;
  control_.unpin();
  chooser_.start_over();
  report({"read-policy", "unpin", before == ReadMode::pinned ? "the pin has ended" : "took the read policy back"});
}

void ReadWorker::reclaim() {
  if (std::exchange(foreign_, false)) chooser_.start_over();
}

void ReadWorker::finish(bool still_mounted) {
  save_statistics();
  if (!still_mounted || !lock_) return;
  for (const Event& change : control_.restore()) report(change);
  offered_ = Sysfs(pool_.filesystem.uuid).read_policies();
}

// What a balance or tierd itself reads says nothing about the pool's users.
void ReadWorker::count_reads() {
  if (!reads_ && survey_->memory_is_known()) reads_ = survey_->memory.reads;
  ServedReads reads;
  for (const Member& member : survey_->members) {
    const auto count = static_cast<uint64_t>(monitor_.health().at(member.id).traffic().reads);
    reads = {reads.from_ssds + (is_hdd(member) ? 0 : count), reads.all + count};
  }
  const std::string& uuid = pool_.filesystem.uuid;
  if (!reads_ || reads.all == 0 || !Sysfs(uuid).exclusive_operation().empty()) return;
  if (Lock::is_taken(uuid, Lock::Purpose::acting) && !pool_.config.standing_fence) return;
  reads_->add(reads, wall_time());
  has_unsaved_reads_ = true;
}

void ReadWorker::save_statistics() {
  next_save_ = uptime() + kSaveInterval;
  auto changed = monitor_.take_baselines();
  const DayOfReads reads = std::exchange(has_unsaved_reads_, false) ? reads_.value() : DayOfReads{};
  if (changed.empty() && reads.hours.empty()) return;
  sink_.write([uuid = pool_.filesystem.uuid, memory = PoolMemory{.baselines = std::move(changed), .reads = reads}](
                  const Store& store) { store.save(uuid, {}, memory); });
}

std::string ReadWorker::reason() const {
  if (!trouble_.empty()) return trouble_;
  const auto& pin = control_.record().pin;
  switch (mode()) {
    case ReadMode::foreign:
      return "someone else set it, so it is left alone until `tierd unpin` or a reload";
    case ReadMode::pinned:
      return pin && pin->until ? "pinned for another " + duration_text(std::max(0.0, *pin->until - uptime()))
                               : "pinned until `tierd unpin`";
    case ReadMode::fixed:
      return offered_.has(pool_.config.read_policy.fixed.value_or(ReadPolicy{}).mode)
                 ? "the config says so"
                 : "the nearest to the config's, which this kernel lacks";
    case ReadMode::off:
      return "the config says `read_policy: off`";
    case ReadMode::observed:
    case ReadMode::automatic:
      break;
  }
  if (offered_.modes.size() < 2) return kHowToSteer;
  return pool_.managed ? chooser_.reason() : "the config does not list this pool";
}

std::string ReadWorker::steering_advice(DevId id) const {
  const auto has_other_copy = [&](const Mirror& m) {
    return m.copies.size() > 1 && std::ranges::count(m.copies, id) > 0;
  };
  if (mirrors_.empty()) return "Reads are not steered until the chunk map can be read.";
  if (std::ranges::none_of(mirrors_, has_other_copy))
    return "No read policy can help, since nothing on it is mirrored.";
  if (offered_.modes.size() < 2 || mode() != ReadMode::automatic) return "Reads are not steered: " + reason() + ".";
  const double share = ReadModel(monitor_.load().model_disks(monitor_.health()), mirrors_, offered_.current)
                           .share_of(id, offered_.current);
  if (share < tunables::kNegligibleShare) return "Reads are steered around it.";
  return "It still gets about " + percent_text(share) +
         " of the reads, as no policy that can be set now avoids it in every chunk.";
}

void ReadWorker::annotate(PoolStatus& status) const {
  monitor_.annotate(status);
  if (reads_) status.ssd_read_share = reads_->ssd_share(wall_time());
  status.read_policy = {Sysfs(pool_.filesystem.uuid).read_policies().current.text(), reason(), mode(), switches_,
                        !trouble_.empty()};
  for (DeviceStatus& device : status.devices) {
    const auto watch = monitor_.health().find(device.id);
    if (watch != monitor_.health().end() && watch->second.sick()) device.steering = steering_advice(device.id);
  }
}

}  // namespace tierd
