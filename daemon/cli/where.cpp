#include <boost/icl/interval_set.hpp>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "btrfs/extents.hpp"
#include "btrfs/handles.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "files/file_scan.hpp"
#include "files/rules.hpp"
#include "host/open_files.hpp"
#include "policies/advice/whereabouts.hpp"
#include "pool/survey.hpp"

namespace tierd {
namespace {

struct Findings {
  Whereabouts bytes;
  size_t files = 0;
  Bytes size = 0;
  Bytes unplaced = 0;
};

Findings look_beneath(const std::string& path, const Survey& survey) {
  if (!survey.layout) throw Error("the chunk map cannot be read now; see `tierd status`");
  Findings found{Whereabouts(*survey.layout, survey.claims)};
  std::vector<std::string> ignored;
  const FileRules rules(survey.pool, ignored);
  const Btrfs btrfs(survey.pool.filesystem);
  FileTree tree(btrfs);
  RuleFinder finder(rules, tree);
  const auto top = file_id_at(path);
  if (!top) fail_with_errno("cannot look at it");
  // New names reach the trees at a commit.
  if (!survey.conditions.read_only && !survey.conditions.degradation.any()) btrfs.commit();
  std::set<FileId> linked;
  boost::icl::interval_set<Bytes> seen;  // neighbours merge, so millions of extents take little memory
  walk_beneath(tree, {*top, S_ISDIR(tree.inode(*top).value_or(Inode{}).mode)}, [&](const FolderEntry& entry) {
    const FileId file = entry.file;
    // The tree has only the size that is written out. A descriptor for the path alone breaks no lease.
    struct stat status {};
    if (entry.is_folder ||
        fstat(open_by_number(btrfs, file, tree.inode(file).value_or(Inode{}), O_PATH).get(), &status) != 0 ||
        !S_ISREG(status.st_mode) || (status.st_nlink > 1 && !linked.insert(file).second))
      return true;
    const auto size = static_cast<Bytes>(status.st_size);
    const Rule rule = rules.listed().empty() ? Rule::none : finder.rule_of(file);
    const auto listed = rule == Rule::none
                            ? std::nullopt
                            : std::optional(rule == Rule::slow ? PlacementRule::slow : PlacementRule::fast);
    ++found.files;
    found.size += size;
    Bytes placed = 0;
    visit_file_extents(btrfs, file, [&](const FileExtent& extent) {
      // An extent takes its whole length for as long as any part of it is in use.
      const auto address = extent.address != 0 ? std::optional(extent.address) : std::nullopt;
      const bool is_counted = address && boost::icl::contains(seen, *address);
      if (!is_counted && !found.bytes.add(address, extent.disk_length, listed)) return;
      if (!is_counted && address)
        seen.add(boost::icl::interval<Bytes>::right_open(*address, *address + extent.disk_length));
      placed += extent.within({0, size}).length;
    });
    found.unplaced += minus_or_zero(size, placed);
    return true;
  });
  return found;
}

Json where_report(const std::string& path, const Pool& pool, const Findings& found) {
  Json parts = Json::array();
  for (const auto& [part, bytes] : found.bytes.parts())
    parts.push_back(
        {{"on", name(part.first)}, {"bytes", bytes}, {"rule", name(part.second)}, {"reason", explain(part.second)}});
  return {{"path", path},
          {"uuid", pool.filesystem.uuid},
          {"files", found.files},
          {"size_bytes", found.size},
          {"ssd_bytes", found.bytes.on(Location::ssd)},
          {"hdd_bytes", found.bytes.on(Location::hdd)},
          {"both_bytes", found.bytes.on(Location::both)},
          {"unplaced_bytes", found.unplaced},
          {"parts", parts}};
}

std::string where_text(const std::string& path, const Findings& found) {
  constexpr std::array kPlaces{"on SSDs", "on both", "on HDDs"};
  const Bytes taken = found.bytes.on(Location::ssd) + found.bytes.on(Location::both) + found.bytes.on(Location::hdd);
  std::string text = printable(path) + ": " + size_text(found.size) + " in " + counted(found.files, "file");
  text += size_text(taken) == size_text(found.size) ? "\n" : ", stored in " + size_text(taken) + "\n";
  const auto add_line = [&](Bytes bytes, const char* place, const std::string& why) {
    text += wrapped(why,
                    fmt::format("{:>12} {:>4}  {}: ", size_text(bytes),
                                percent_text(real(bytes) / real(taken + found.unplaced)), place),
                    28);
  };
  for (const auto& [part, bytes] : found.bytes.parts())
    add_line(bytes, kPlaces.at(static_cast<size_t>(part.first)), explain(part.second));
  if (found.unplaced > 0) add_line(found.unplaced, "nowhere", "holes, or data that is not yet written out");
  return text;
}

}  // namespace

int where_command(const Invocation& invocation) {
  require_root("where");
  const Store store(invocation.paths.state_dir);
  const Pools pools = find_pools(invocation.paths.load(), store);
  std::map<std::string, Survey> surveys;
  Json reports = Json::array();
  int code = kDone;
  for (const std::string& path : invocation.files) {
    try {
      const auto resolved = real_path(path);
      if (!resolved) throw UsageError(path + ": " + error_text(errno));
      const Pool pool = pools.named(*resolved);
      if (!surveys.contains(pool.filesystem.uuid)) surveys.emplace(pool.filesystem.uuid, take_survey(pool, store));
      const Findings found = look_beneath(*resolved, surveys.at(pool.filesystem.uuid));
      if (invocation.json) {
        reports.push_back(where_report(path, pool, found));
      } else {
        print(where_text(path, found));
      }
    } catch (const UsageError& error) {
      complain(error.what());
      code = worse(code, kBadUsage);
    } catch (const Error& error) {
      complain(path + ": " + error.what());
      code = kFailed;
    }
  }
  if (invocation.json) print(json_text(Json{{"schema", kJsonSchema}, {"paths", reports}}, 2) + "\n");
  return code;
}

}  // namespace tierd
