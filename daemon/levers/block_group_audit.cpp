#include "levers/block_group_audit.hpp"

#include <fmt/format.h>
#include <sys/xattr.h>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "btrfs/balance_process.hpp"
#include "btrfs/block_group.hpp"
#include "btrfs/members.hpp"
#include "btrfs/trees.hpp"
#include "host/lock.hpp"
#include "levers/new_chunks.hpp"
#include "levers/plugs.hpp"
#include "policies/model/commands.hpp"
#include "policies/model/usage_verdict.hpp"

namespace tierd {
namespace {

constexpr uint64_t kNoGeneration = ~uint64_t{0};
constexpr const char* kAuditMark = "trusted.tierd.audit";

// Addresses are reused, so groups are told apart by the generations of their extents.
struct AuditScope {
  uint64_t instance = 0;
  uint64_t since = 0;
  uint64_t mounted_since = kNoGeneration;  // groups from this generation on were made during this mount
};

std::string audit_path(const Filesystem& filesystem) {
  return std::string(kLockFolder) + "/" + filesystem.uuid + ".audit";
}

std::optional<AuditScope> read_scope(const Filesystem& filesystem) {
  const auto fields = words(read_line(audit_path(filesystem)));
  if (fields.size() != 3) return std::nullopt;
  AuditScope scope{parse_number(fields[0]).value_or(0), parse_number(fields[1]).value_or(0)};
  if (scope.instance == Sysfs(filesystem.uuid).instance())
    scope.mounted_since = parse_number(fields[2]).value_or(kNoGeneration);
  return scope;
}

// Empty if there is no home, or no mark on it.
Fd marked_home(const Filesystem& filesystem) {
  Fd home = open_home(Btrfs(filesystem), false);
  return home && fgetxattr(home.get(), kAuditMark, nullptr, 0) >= 0 ? std::move(home) : Fd();
}

class Auditor {
 public:
  Auditor(const Filesystem& filesystem, const std::function<bool()>& give_up, AuditReport& report)
      : mount_(filesystem.path()),
        btrfs_(filesystem),
        sysfs_(filesystem.uuid),
        scope_(read_scope(filesystem)),
        give_up_(give_up),
        report_(report) {}

  // Whether all is well now. A mend can make a chunk too, so another pass follows it.
  bool run() {
    for (size_t left = tunables::kAuditPasses; left-- > 0;) {
      may_mend_ = left > 0;
      mended_ = false;
      check_new_groups();
      if (!mended_) break;
    }
    return given_up_.empty();
  }

 private:
  // find_next_chunk() puts each chunk after all others, so the new ones end where the first old extent lies.
  void check_new_groups() {
    const uint64_t since = scope_ ? scope_->since : 0;
    const auto chunks = read_chunk_map(btrfs_, since).chunks;
    const size_t most = scope_ ? chunks.size() : tunables::kGroupsAuditedAfterReboot;
    began_ = uptime();
    for (size_t index = 0; index < std::min(most, chunks.size()); ++index) {
      const Chunk& chunk = chunks[chunks.size() - 1 - index];
      // The group's own item may come second, and it and the first extent are all that an old group costs.
      if (tally_extents(btrfs_, chunk, 2).oldest_generation < since) return;
      const Seconds taken = uptime() - began_;
      if (taken > tunables::kAuditLimit || (taken > tunables::kUnnoticedMove && give_up_())) throw Interrupted();
      if (std::ranges::count(given_up_, chunk.start) == 0) check(chunk, since);
    }
  }

  void check(const Chunk& chunk, uint64_t since) {
    std::vector<UsageLook> looks;
    ExtentTally tally;
    bool memory_is_right = false;
    UsageVerdict verdict = UsageVerdict::look_again;
    while (verdict == UsageVerdict::look_again) {
      if (!looks.empty()) btrfs_.commit();
      const auto recorded = await_item(btrfs_, chunk);
      if (!recorded) return;  // it has been deleted
      tally = tally_extents(btrfs_, chunk);
      if (tally.oldest_generation < since) return;
      memory_is_right =
          scope_ && scope_->mounted_since != kNoGeneration && tally.oldest_generation >= scope_->mounted_since;
      looks.push_back({*recorded, tally.used});
      verdict = judge_usage(looks, memory_is_right);
    }
    if (verdict == UsageVerdict::stale) {
      deal_with(chunk, tally, looks.back(), memory_is_right);
    } else if (verdict == UsageVerdict::unsettled && memory_is_right) {
      refresh_item(btrfs_, chunk, tally);  // harmless, whatever the truth is
    }
  }

  void deal_with(const Chunk& chunk, const ExtentTally& tally, UsageLook look, bool memory_is_right) {
    Event event{
        .kind = "block-group",
        .reason = "stale",
        .message = fmt::format("the kernel recorded {} chunk {} as holding {}, but it holds {}", name(chunk.kind),
                               chunk.start, size_text(look.recorded), size_text(look.in_extents)),
        .severity = Severity::warning,
        .numbers = {{"chunk", real(chunk.start)}, {"recorded", real(look.recorded)}, {"bytes", real(look.in_extents)}}};
    const Seconds before = uptime();
    const bool may_mend = memory_is_right && may_mend_;
    const bool refreshed = may_mend && refresh_item(btrfs_, chunk, tally);
    if (refreshed || (may_mend && relocate(chunk))) {
      event.reason = "mended";
      event.message +=
          refreshed ? "; tierd had it write the record anew" : "; tierd moved the chunk to be rid of the record";
      event.severity = Severity::info;
      event.effect = Effect::change;
      mended_ = true;
    } else if (memory_is_right) {
      const char* flag = chunk.kind == Kind::data ? "-d" : chunk.kind == Kind::metadata ? "-m" : "-f -s";
      event.message +=
          ". After the next mount, new writes could overwrite it. Before you unmount or reboot, run " +
          command_on(fmt::format("btrfs balance start {}vrange={}..{}", flag, chunk.start, chunk.start + 1), mount_);
      given_up_.push_back(chunk.start);
    } else {
      event.reason = "damaged";
      event.message +=
          ", and new writes can overwrite it. Stop all writers, back up what you can, unmount the filesystem, and run "
          "`btrfs check --repair` on one of its devices";
      report_.damage = event.message;
      given_up_.push_back(chunk.start);
    }
    began_ += uptime() - before;
    report_.events.push_back(std::move(event));
  }

  // The item goes with its group, whatever the kind, however full, and whoever owns the extents.
  bool relocate(const Chunk& chunk) {
    // A balance would convert a chunk of another profile.
    if (lacks_a_member(sysfs_) || chunk.profile != sysfs_.profile(chunk.kind) || give_up_()) return false;
    {
      BalanceProcess balance(btrfs_, chunk.start, chunk.kind);
      const Seconds limit = uptime() + tunables::kMendLimit;
      while (!balance.result(tunables::kWatchInterval) && uptime() < limit && !give_up_()) {
      }
    }
    btrfs_.commit();
    return !is_in_chunk_map(btrfs_, chunk);
  }

  const std::string mount_;
  const Btrfs btrfs_;
  const Sysfs sysfs_;
  const std::optional<AuditScope> scope_;
  const std::function<bool()>& give_up_;
  AuditReport& report_;
  std::vector<Bytes> given_up_;  // starts
  Seconds began_ = 0;            // of this pass, but for its mends
  bool may_mend_ = true;
  bool mended_ = false;
};

}  // namespace

void open_audit(const Filesystem& filesystem) {
  const Sysfs sysfs(filesystem.uuid);
  const uint64_t now = sysfs.generation().value_or(0);
  const AuditScope scope = read_scope(filesystem).value_or(AuditScope{.since = now});
  replace_file(audit_path(filesystem),
               fmt::format("{} {} {}\n", sysfs.instance(), scope.since, std::min(scope.mounted_since, now)));
}

bool audit_is_open(const Filesystem& filesystem) { return exists(audit_path(filesystem)); }

void mark_audit_as_owed(int home) {
  if (fsetxattr(home, kAuditMark, "", 0, 0) != 0)
    fail_with_errno(std::string("cannot write to the subvolume ") + kHomeName);
}

bool audit_is_owed(const Filesystem& filesystem) { return audit_is_open(filesystem) || marked_home(filesystem); }

AuditReport close_audit(const Filesystem& filesystem, const std::function<bool()>& give_up) {
  AuditReport report;
  try {
    if (!Auditor(filesystem, give_up, report).run()) return report;
    unlink(audit_path(filesystem).c_str());
    // A mark that stays only costs another audit.
    if (const Fd home = marked_home(filesystem)) fremovexattr(home.get(), kAuditMark);
  } catch (const Error& error) {
    report.events.push_back({"block-group", "unchecked",
                             std::string("cannot check how the kernel recorded the new chunks (") + error.what() +
                                 "). Before you unmount or reboot, run " +
                                 command_on("tierd restore", filesystem.path()),
                             Severity::warning});
  }
  return report;
}

}  // namespace tierd
