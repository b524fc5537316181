#include "files/rules.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <filesystem>
#include <utility>

#include "base/files.hpp"

namespace tierd {
namespace {

constexpr size_t kMostFoldersRemembered = 100'000;
// No path reaches deeper. A user could otherwise make each climb cost as much as they like.
constexpr size_t kDeepestFolder = PATH_MAX / 2;

Fd open_entry(const Fd& folder, const std::string& name, int flags = O_PATH) {
  Fd entry(openat(folder.get(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC));
  if (!entry) throw UsageError(error_text(errno));
  return entry;
}

// Asks no server, since a user may have mounted one that never answers.
struct statx status_of(const Fd& entry) {
  struct statx status {};
  if (statx(entry.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0)
    throw UsageError(error_text(errno));
  return status;
}

// The mount is the deepest of this filesystem that the path lies in. Users may own the folders beneath it.
// It goes name by name, because the service's RestrictSUIDSGID forbids openat2.
FileId resolve(const Filesystem& filesystem, const std::string& path) {
  const Mount* mount = nullptr;
  for (const Mount& candidate : filesystem.mounts) {
    if (within(path, candidate.path) && (mount == nullptr || candidate.path.size() >= mount->path.size()))
      mount = &candidate;
  }
  if (mount == nullptr) throw UsageError("it is not on this filesystem, or is reached through a symbolic link");
  Fd folder = open_mount(*mount);
  Fd entry = open_entry(folder, ".");
  struct statx status = status_of(entry);
  for (const auto& name : std::filesystem::path(path.substr(mount->path.size())).relative_path()) {
    folder = std::exchange(entry, open_entry(entry, name));
    status = status_of(entry);
    if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) throw UsageError("another filesystem is mounted there");
    if (S_ISLNK(status.stx_mode)) throw UsageError("it goes through a symbolic link, which tierd never follows");
  }
  if (!S_ISDIR(status.stx_mode) && !S_ISREG(status.stx_mode))
    throw UsageError("it is neither a folder nor a regular file");
  return file_id_of(open_entry(S_ISDIR(status.stx_mode) ? entry : folder, ".", O_RDONLY).get(), status.stx_ino);
}

// Links in `match` are the admin's own.
std::string absolute_path(const Pool& pool, const std::string& listed) {
  const std::string& match = pool.config.match;
  const std::string base =
      match.starts_with('/') ? real_path(match).value_or(match) : pool.filesystem.mounts.front().path;
  std::string path = listed;
  if (!listed.starts_with('/')) path = base + "/" + listed;
  if (match.size() > 1 && within(listed, match)) path = base + listed.substr(match.size());
  path = std::filesystem::path(path).lexically_normal();
  return path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

}  // namespace

FileRules::FileRules(const Pool& pool, std::vector<std::string>& warnings) {
  const DataSettings data = pool.config.data.value_or(DataSettings{});
  for (const Rule rule : {Rule::chosen, Rule::slow}) {
    for (const std::string& listed : rule == Rule::slow ? data.slow : data.fast) {
      try {
        add(pool.filesystem, absolute_path(pool, listed), rule);
      } catch (const UsageError& error) {
        missing_fast_paths_ += rule == Rule::chosen ? 1 : 0;
        warnings.push_back(std::string(rule == Rule::slow ? "`data.slow`" : "`data.fast`") + " lists " +
                           absolute_path(pool, listed) + ", which is ignored: " + error.what() + ".");
      }
    }
  }
}

FileId FileRules::add(const Filesystem& filesystem, const std::string& path, Rule rule) {
  const FileId file = resolve(filesystem, path);
  listed_[file] = rule;
  return file;
}

void FileRules::drop(Rule rule) {
  std::erase_if(listed_, [&](const auto& entry) { return entry.second == rule; });
}

Rule RuleFinder::rule_of(FileId file) {
  if (rules_.listed().empty()) return Rule::none;
  if (const auto own = rules_.listed().find(file); own != rules_.listed().end()) return own->second;
  Rule rule = Rule::none;
  for (const Link& link : tree_.links(file)) rule = std::max(rule, rule_of_folder(link.folder));
  return rule;
}

Rule RuleFinder::rule_of_folder(FileId folder) {
  if (folders_.size() > kMostFoldersRemembered) folders_.clear();
  std::vector<FileId> climbed;
  Rule rule = Rule::none;
  while (climbed.size() < kDeepestFolder) {
    const auto& known = rules_.listed().contains(folder) ? rules_.listed() : folders_;
    if (const auto found = known.find(folder); found != known.end()) {
      rule = found->second;
      break;
    }
    climbed.push_back(folder);
    const auto links = tree_.links(folder);
    if (links.empty()) break;
    folder = links.front().folder;
  }
  for (const FileId passed : climbed) folders_[passed] = rule;
  return rule;
}

bool overlaps_fast(const Pool& pool, const std::vector<std::string>& paths) {
  const DataSettings data = pool.config.data.value_or(DataSettings{});
  return std::ranges::any_of(data.fast, [&](const std::string& listed) {
    const std::string fast = absolute_path(pool, listed);
    return std::ranges::any_of(paths,
                               [&](const std::string& path) { return within(path, fast) || within(fast, path); });
  });
}

std::string path_of(FileId file, FileTree& tree, const Filesystem& filesystem) {
  std::map<FileId, std::string> mounts;
  for (const Mount& mount : filesystem.mounts) {
    struct stat status {};
    if (const Fd root = open_mount(mount); root && fstat(root.get(), &status) == 0)
      mounts.try_emplace(file_id_of(root.get(), status.st_ino), mount.path);
  }
  std::string path;
  while (!mounts.contains(file) && path.size() < PATH_MAX) {
    const auto links = tree.links(file);
    if (links.empty())
      return (file == FileId{kTopLevelSubvolume, kRootFolderInode} ? "<top level>" : "<deleted>") + path;
    path.insert(0, "/" + links.front().name);
    file = links.front().folder;
  }
  if (!mounts.contains(file)) return "..." + path;
  return mounts[file] == "/" && !path.empty() ? path : mounts[file] + path;
}

}  // namespace tierd
