#include "files/file_scan.hpp"

#include <sys/stat.h>

#include <set>

#include "levers/plugs.hpp"

namespace tierd {

// It keeps only its place in each folder on the way down, however many folders there are.
void walk_beneath(FileTree& tree, const FolderEntry& top, const std::function<bool(const FolderEntry&)>& visit) {
  std::vector<std::pair<FileId, uint64_t>> path;
  // False for a folder, which is then the next to be read.
  const auto take = [&](FolderEntry entry) {
    entry.depth = path.size();
    const bool enters =
        !is_home(tree, entry.file.subvolume) && visit(entry) && entry.is_folder && path.size() < kDeepestFolder;
    if (enters) path.emplace_back(entry.file, 0);
    return !enters;
  };
  for (take(top); !path.empty();) {
    const size_t depth = path.size() - 1;
    if (const auto next = tree.visit_entries(path[depth].first, path[depth].second, take)) {
      path[depth].second = *next;
    } else {
      path.pop_back();
    }
  }
}

FileScan::FileScan(FileTree& tree, const FileRules& rules, uint64_t generation, Visitor visit,
                   const std::function<bool()>& stopping)
    : tree_(tree),
      rules_(rules),
      finder_(rules, tree),
      generation_(generation),
      visit_(std::move(visit)),
      stopping_(stopping) {}

void FileScan::check_for_stop() {
  constexpr size_t kVisitsBetweenChecks = 256;
  if (++visits_ % kVisitsBetweenChecks == 0 && stopping_()) throw Interrupted();
}

bool FileScan::is_listed(uint64_t subvolume) const {
  return std::ranges::any_of(rules_.listed(), [&](const auto& entry) {
    return entry.first.subvolume == subvolume && entry.second == Rule::chosen;
  });
}

void FileScan::visit_all() {
  for (const auto& [file, rule] : rules_.listed()) visit_again(file);
}

void FileScan::visit_again(FileId file) {
  if (const auto inode = finder_.rule_of(file) == Rule::chosen ? tree_.inode(file) : std::nullopt)
    visit_beneath({file, S_ISDIR(inode->mode)}, generation_);
}

void FileScan::visit_beneath(const FolderEntry& top, uint64_t newest) {
  walk_beneath(tree_, top, [&](const FolderEntry& entry) {
    check_for_stop();
    const auto own = rules_.listed().find(entry.file);
    if ((own != rules_.listed().end() && own->second != Rule::chosen) ||
        (entry.file != top.file && entry.generation > newest))
      return false;
    // A snapshot counts only where it is listed itself.
    const bool is_locked = entry.is_folder && is_read_only(entry.file.subvolume) && !is_listed(entry.file.subvolume);
    if (is_locked) visit_.read_only_subvolume(entry.file);
    if (!entry.is_folder) visit_.file(entry.file);
    return !is_locked;
  });
}

void FileScan::visit_changed(uint64_t since, bool thorough) {
  std::set<uint64_t> subvolumes;
  for (const auto& [file, rule] : rules_.listed()) {
    if (rule == Rule::chosen) subvolumes.insert(file.subvolume);
  }
  for (const auto& [id, subvolume] : tree_.subvolumes()) {
    if (!subvolume.read_only && finder_.rule_of({id, kRootFolderInode}) == Rule::chosen) subvolumes.insert(id);
  }
  for (const uint64_t subvolume : subvolumes) {
    if (!is_home(tree_, subvolume)) visit_changed_in(subvolume, since, thorough);
  }
}

void FileScan::visit_changed_in(uint64_t subvolume, uint64_t since, bool thorough) {
  uint64_t last = 0;
  const auto take = [&](uint64_t inode) {
    if (std::exchange(last, inode) != inode && finder_.rule_of({subvolume, inode}) == Rule::chosen)
      visit_.file({subvolume, inode});
  };
  const auto take_extent = [&](uint64_t inode, const FileExtent& extent) {
    check_for_stop();
    if (visit_.is_of_interest(extent)) take(inode);
  };
  // The newer names beneath it come up by themselves.
  const auto take_entry = [&](FileId folder, const FolderEntry& entry) {
    if (entry.generation <= generation_ && finder_.rule_of(folder) == Rule::chosen) visit_beneath(entry, since - 1);
  };
  const auto take_name = [&](uint64_t inode) {
    check_for_stop();
    if (thorough) take(inode);
  };
  tree_.visit_changes(subvolume, since, {take_extent, take_entry, take_name});
}

}  // namespace tierd
