// `tierd where`.
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/locator.hpp"
#include "cli/terminal.hpp"
#include "files/file_scan.hpp"
#include "host/open_files.hpp"
#include "policies/core/escaping.hpp"
#include "report/status_json.hpp"

namespace tierd {
namespace {

struct Totals {
  Bytes files = 0;
  Bytes ssd = 0;
  Bytes both = 0;
  Bytes hdd = 0;
  double seeks = 0;

  static Totals of(const Findings& found) {
    return {found.files, found.bytes.on(Location::ssd), found.bytes.on(Location::both), found.bytes.on(Location::hdd),
            found.seeks};
  }
  void add(const Totals& more) {
    *this = {files + more.files, ssd + more.ssd, both + more.both, hdd + more.hdd, seeks + more.seeks};
  }
};

// The files or folders beneath a path. Of a file it keeps only what it is sorted by, and looks again when its turn
// comes.
class Listing {
 public:
  Listing(Locator& locator, const Invocation& invocation) : locator_(locator), asked_(invocation) {}

  Findings walk(const std::string& path) {
    const auto top = file_id_at(path);
    if (!top) fail_with_errno("cannot look at it");
    const bool is_folder = S_ISDIR(locator_.tree().inode(*top).value_or(Inode{}).mode);
    Findings all;
    Locator::Seen seen;
    std::vector<size_t> above;  // places in `folders_`
    walk_beneath(locator_.tree(), {*top, is_folder}, [&](const FolderEntry& entry) {
      above.resize(std::min(above.size(), entry.depth - (entry.depth > 0 ? 1 : 0)));
      if (entry.is_folder) {
        if (entry.depth == 0 || entry.depth > asked_.depth.value_or(0)) return true;
        above.push_back(folders_.size());
        folders_.emplace_back(entry.file, Totals{});
        return true;
      }
      Findings own;
      if (!locator_.add(entry.file, own, seen, !is_folder)) return true;
      for (const size_t place : above) folders_[place].second.add(Totals::of(own));
      if (asked_.lists_files) files_.emplace_back(entry.file, key_of(Totals::of(own)));
      for (const auto& [part, bytes] : own.bytes.parts) all.bytes.parts[part] += bytes;
      all = {std::move(all.bytes), all.files + 1, all.size + own.size, all.unplaced + own.unplaced,
             all.seeks + own.seeks};
      return true;
    });
    return all;
  }

  bool is_wanted() const { return asked_.lists_files || asked_.depth; }
  bool has_heat() const { return locator_.has_heat(); }

  // `why` is that of a file's largest part on the HDDs, and null for a folder or a file that has none.
  void each(const std::function<void(const std::string& path, const Totals&, const Why* why)>& visit) {
    size_t left = asked_.limit.value_or(~size_t{0});
    std::ranges::sort(folders_, std::greater{}, [&](const auto& folder) { return key_of(folder.second); });
    for (auto folder = folders_.begin(); folder != folders_.end() && left > 0; ++folder, --left)
      visit(locator_.path_of(folder->first), folder->second, nullptr);
    std::ranges::sort(files_, {}, [](const auto& file) { return std::pair(-file.second, file.first); });
    for (auto file = files_.begin(); file != files_.end() && left > 0; ++file, --left) {
      Findings own;
      Locator::Seen seen;
      if (!locator_.add(file->first, own, seen, true)) continue;
      const auto on_hdds = [](const auto& part) { return part.first.location == Location::ssd ? 0 : part.second; };
      const auto largest = std::ranges::max_element(own.bytes.parts, {}, on_hdds);
      visit(locator_.path_of(file->first), Totals::of(own),
            largest != own.bytes.parts.end() && on_hdds(*largest) > 0 ? &largest->first.why : nullptr);
    }
  }

 private:
  double key_of(const Totals& totals) const {
    return asked_.sort == "heat" ? totals.seeks : real(totals.hdd + totals.both);
  }

  Locator& locator_;
  const Invocation& asked_;
  std::deque<std::pair<FileId, Totals>> folders_;
  std::deque<std::pair<FileId, double>> files_;
};

void print_json(const char* separator, const std::string& path, const Pool& pool, const Findings& found,
                Listing& listing) {
  Json parts = Json::array();
  for (const auto& [part, bytes] : found.bytes.parts)
    parts.push_back({{"on", name(part.location)},
                     {"bytes", bytes},
                     {"rule", name(part.rule)},
                     {"why", part.why.code},
                     {"reason", part.why.text}});
  std::string text = json_text(Json{{"path", path},
                                    {"uuid", pool.filesystem.uuid},
                                    {"files", found.files},
                                    {"size_bytes", found.size},
                                    {"ssd_bytes", found.bytes.on(Location::ssd)},
                                    {"hdd_bytes", found.bytes.on(Location::hdd)},
                                    {"both_bytes", found.bytes.on(Location::both)},
                                    {"unplaced_bytes", found.unplaced},
                                    {"parts", parts}},
                               2);
  if (!listing.is_wanted()) return print(separator + text);
  text.erase(text.rfind("\n}"));
  print(separator + text + ",\n  \"entries\": [");
  separator = "\n    ";
  listing.each([&](const std::string& own, const Totals& totals, const Why* why) {
    print(std::exchange(separator, ",\n    ") +
          json_text(Json{{"path", own},
                         {"files", totals.files},
                         {"ssd_bytes", totals.ssd},
                         {"hdd_bytes", totals.hdd},
                         {"both_bytes", totals.both},
                         {"seeks", listing.has_heat() ? Json(std::llround(totals.seeks)) : Json()},
                         {"why", why != nullptr ? Json(why->code) : Json()},
                         {"reason", why != nullptr ? Json(why->text) : Json()}}));
  });
  print("\n  ]\n}");
}

void print_text(const std::string& path, const Findings& found, Listing& listing) {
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
  for (const auto& [part, bytes] : found.bytes.parts)
    add_line(bytes, kPlaces.at(static_cast<size_t>(part.location)), part.why.text);
  if (found.unplaced > 0) add_line(found.unplaced, "nowhere", "sparse, or not yet written out");
  print(text);
  if (!listing.is_wanted()) return;

  const auto print_row = [&](const std::string& hdds, const std::string& ssds, const std::string& seeks,
                             const std::string& why, const std::string& own) {
    print(fmt::format("{:>12}{:>12}{}  {:<14}{}\n", hdds, ssds, listing.has_heat() ? fmt::format("{:>9}", seeks) : "",
                      why, printable(own)));
  };
  print("\n");
  print_row("ON HDDS", "ON SSDS", "SEEKS", "WHY", "PATH");
  listing.each([&](const std::string& own, const Totals& totals, const Why* why) {
    print_row(size_text(totals.hdd + totals.both), size_text(totals.ssd), decimal(totals.seeks, 0),
              why != nullptr ? why->code : "-", own);
  });
}

}  // namespace

int where_command(const Invocation& invocation) {
  require_root("where");
  if ((!invocation.sort.empty() || invocation.limit) && !invocation.lists_files && !invocation.depth)
    throw UsageError("--sort and --limit need --files or --depth");
  const Pools pools = find_pools(invocation.paths.load(), Store(invocation.paths.state_dir));
  std::map<std::string, Locator> locators;
  int code = kDone;
  // A listing is written as it is made, since it may have millions of lines.
  if (invocation.json) print(fmt::format("{{\"schema\": {}, \"paths\": [", kJsonSchema));
  const char* separator = "\n";
  for (const std::string& path : invocation.files) {
    try {
      const auto resolved = real_path(path);
      if (!resolved) throw UsageError(path + ": " + error_text(errno));
      const Pool pool = pools.named(*resolved);
      Locator& locator = locators.try_emplace(pool.filesystem.uuid, pool, invocation.paths).first->second;
      if (invocation.sort == "heat" && !locator.has_heat())
        throw Error("only a daemon with `hot: true` has heat to sort by, once it has seen reads; try `tierd hot`");
      Listing listing(locator, invocation);
      const Findings found = listing.walk(*resolved);
      invocation.json ? print_json(std::exchange(separator, ",\n"), path, pool, found, listing)
                      : print_text(path, found, listing);
    } catch (const UsageError& error) {
      complain(error.what());
      code = worse(code, kBadUsage);
    } catch (const Error& error) {
      complain(path + ": " + error.what());
      code = kFailed;
    }
  }
  if (invocation.json) print("\n]}\n");
  return code;
}

}  // namespace tierd
