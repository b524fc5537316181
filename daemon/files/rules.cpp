#include "files/rules.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <utility>

#include "base/files.hpp"

namespace tierd {
namespace {

constexpr size_t kMostFoldersRemembered = 10'000;

Fd open_entry(const Fd& folder, const std::string& name, int flags = O_PATH) {
  Fd entry(openat(folder.get(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC));
  if (!entry) throw UsageError(error_text(errno));
  return entry;
}

std::string normal(const std::string& absolute) {
  const std::string path = std::filesystem::path(absolute).lexically_normal();
  return path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

std::string through_link(const std::string& real) {
  return "it goes through a symbolic link, which tierd never follows. If you mean " + real + ", list that";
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
  if (mount == nullptr) {
    const auto real = real_path(path);
    if (real && real != path) throw UsageError(through_link(*real));
    throw UsageError("it is not on this filesystem");
  }
  Fd folder;
  Fd entry = open_entry(Fd(), mount->path);
  struct statx status = status_of(entry);
  std::filesystem::path walked = mount->path;
  const auto names = std::filesystem::path(path.substr(mount->path.size())).relative_path();
  for (const auto& name : names) {
    folder = std::exchange(entry, open_entry(entry, name));
    status = status_of(entry);
    if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) throw UsageError("another filesystem is mounted there");
    if (S_ISLNK(status.stx_mode)) {
      // Only this link is read, since a user's link may lead to a server that never answers.
      std::error_code ignored;
      const auto target = walked / std::filesystem::read_symlink(walked / name, ignored);
      throw UsageError(through_link(normal(target.string() + path.substr((walked / name).string().size()))));
    }
    walked /= name;
  }
  if (S_ISDIR(status.stx_mode)) return file_id_of(open_entry(entry, ".", O_RDONLY).get(), status.stx_ino);
  if (!S_ISREG(status.stx_mode)) throw UsageError("it is neither a folder nor a regular file");
  if (!folder) return {mount->subvolume, status.stx_ino};
  return file_id_of(open_entry(folder, ".", O_RDONLY).get(), status.stx_ino);
}

// What a listed path may mean. Links in `match` are the admin's own.
std::vector<std::string> meanings_of(const Pool& pool, const std::string& listed) {
  const std::string& match = pool.config.match;
  if (match.starts_with('/')) {
    const std::string base = real_path(match).value_or(match);
    if (match.size() > 1 && within(listed, match)) return {normal(base + listed.substr(match.size()))};
    return {normal(listed.starts_with('/') ? listed : base + "/" + listed)};
  }
  if (listed.starts_with('/')) return {normal(listed)};
  std::vector<std::string> paths;
  paths.reserve(pool.filesystem.mounts.size());
  for (const Mount& mount : pool.filesystem.mounts) paths.push_back(normal(mount.path + "/" + listed));
  return paths;
}

// By the file, since several mounts may show the same one. Throws the first one's UsageError if none can be used.
std::map<FileId, std::string> resolve_listed(const Pool& pool, const std::string& listed) {
  std::map<FileId, std::string> found;
  std::string trouble;
  for (const std::string& path : meanings_of(pool, listed)) {
    try {
      found.try_emplace(resolve(pool.filesystem, path), path);
    } catch (const UsageError& error) {
      if (trouble.empty()) trouble = path + ", which is ignored: " + error.what();
    }
  }
  if (found.empty()) throw UsageError(trouble);
  return found;
}

}  // namespace

FileRules::FileRules(const Pool& pool, std::vector<std::string>& warnings) {
  const DataSettings data = pool.config.data.value_or(DataSettings{});
  for (const Rule rule : {Rule::slow, Rule::chosen}) {
    for (const std::string& listed : rule == Rule::slow ? data.slow : data.fast) {
      try {
        add_listed(pool, listed, rule);
      } catch (const UsageError& error) {
        missing_fast_paths_ += rule == Rule::chosen ? 1 : 0;
        warnings.push_back(std::string(rule == Rule::slow ? "`data.slow`" : "`data.fast`") + " lists " + error.what() +
                           ".");
      }
    }
  }
}

// Where it is in doubt, nothing is promoted.
void FileRules::add_listed(const Pool& pool, const std::string& listed, Rule rule) {
  const auto files = resolve_listed(pool, listed);
  if (rule == Rule::slow) {
    for (const auto& [file, path] : files) listed_[file] = rule;
  }
  if (files.size() > 1) {
    throw UsageError(listed + ", which could be " + join(files, " or ", [](const auto& file) { return file.second; }) +
                     ". Write the whole path");
  }
  const auto& [file, path] = *files.begin();
  if (listed_.try_emplace(file, rule).first->second != rule)
    throw UsageError(path + ", which is ignored: `data.slow` lists it too");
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
    const auto overlaps = [](const std::string& a, const std::string& b) { return within(a, b) || within(b, a); };
    return std::ranges::find_first_of(paths, meanings_of(pool, listed), overlaps) != paths.end();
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
