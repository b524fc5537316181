#include "files/file_scan.hpp"

#include <sys/stat.h>

namespace tierd {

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

bool FileScan::is_read_only(uint64_t subvolume) {
  const auto found = tree_.subvolumes().find(subvolume);
  return found != tree_.subvolumes().end() && found->second.read_only;
}

void FileScan::visit_all() {
  for (const auto& [file, rule] : rules_.listed()) visit_again(file);
}

void FileScan::visit_again(FileId file) {
  if (const auto inode = finder_.rule_of(file) == Rule::chosen ? tree_.inode(file) : std::nullopt)
    visit_beneath({file, S_ISDIR(inode->mode)});
}

void FileScan::visit_beneath(const FolderEntry& top) {
  std::vector<FileId> folders;
  const auto take = [&](const FolderEntry& entry) {
    check_for_stop();
    const auto own = rules_.listed().find(entry.file);
    if (entry.generation > generation_ || (own != rules_.listed().end() && own->second != Rule::chosen)) return;
    if (!entry.is_folder) return visit_.file(entry.file);
    if (folders_seen_.insert(entry.file).second) folders.push_back(entry.file);
  };
  for (take(top); !folders.empty();) {
    const FileId folder = folders.back();
    folders.pop_back();
    if (is_read_only(folder.subvolume)) {
      visit_.read_only_subvolume(folder);
    } else {
      tree_.visit_entries(folder, take);
    }
  }
}

void FileScan::visit_changed(uint64_t since) {
  std::set<uint64_t> subvolumes;
  for (const auto& [file, rule] : rules_.listed()) {
    if (rule == Rule::chosen) subvolumes.insert(file.subvolume);
  }
  for (const auto& [id, subvolume] : tree_.subvolumes()) {
    if (!subvolume.read_only && finder_.rule_of({id, kRootFolderInode}) == Rule::chosen) subvolumes.insert(id);
  }
  for (const uint64_t subvolume : subvolumes) {
    if (!is_read_only(subvolume)) visit_changed_in(subvolume, since);
  }
}

void FileScan::visit_changed_in(uint64_t subvolume, uint64_t since) {
  uint64_t last = 0;
  const auto take = [&](uint64_t inode) {
    check_for_stop();
    if (std::exchange(last, inode) != inode && finder_.rule_of({subvolume, inode}) == Rule::chosen)
      visit_.file({subvolume, inode});
  };
  tree_.visit_changes(subvolume, since,
                      {.extent =
                           [&](uint64_t inode, const FileExtent& extent) {
                             if (visit_.is_of_interest(extent)) take(inode);
                           },
                       .entry =
                           [&](FileId folder, const FolderEntry& entry) {
                             if (finder_.rule_of(folder) == Rule::chosen) visit_beneath(entry);
                           }});
}

}  // namespace tierd
