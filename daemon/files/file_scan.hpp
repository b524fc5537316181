// Finds the chosen files in the filesystem's trees: all of them, or those that have changed.
#pragma once

#include "files/rules.hpp"

namespace tierd {

// Visits an entry, and all beneath each folder for which `visit` is true. It leaves tierd's own subvolume out.
void walk_beneath(FileTree& tree, const FolderEntry& top, const std::function<bool(const FolderEntry&)>& visit);

class FileScan {
 public:
  struct Visitor {
    std::function<void(FileId)> file;  // perhaps more than once
    std::function<void(FileId)> read_only_subvolume;
    std::function<bool(const FileExtent&)> is_of_interest;
  };
  // Names that are newer than `generation` are left to the next scan, so that no user can keep this one going.
  // It throws Interrupted once `stopping` says so.
  FileScan(FileTree& tree, const FileRules& rules, uint64_t generation, Visitor visit,
           const std::function<bool()>& stopping);

  void visit_all();
  // Those that were written, renamed, linked or relocated in this generation or later. With `thorough` it also visits
  // their neighbours in the trees, and so misses no file that is being renamed meanwhile.
  void visit_changed(uint64_t since, bool thorough);
  // A file or folder, if it still exists and is chosen.
  void visit_again(FileId file);

 private:
  // Names that are newer than `newest` are passed over.
  void visit_beneath(const FolderEntry& top, uint64_t newest);
  void visit_changed_in(uint64_t subvolume, uint64_t since, bool thorough);
  bool is_read_only(uint64_t subvolume) { return tree_.subvolume(subvolume).read_only; }
  bool is_listed(uint64_t subvolume) const;
  void check_for_stop();

  FileTree& tree_;
  const FileRules& rules_;
  RuleFinder finder_;
  const uint64_t generation_;
  const Visitor visit_;
  const std::function<bool()>& stopping_;
  size_t visits_ = 0;
};

}  // namespace tierd
