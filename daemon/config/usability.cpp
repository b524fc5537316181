#include "config/usability.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

bool is_mounted_with(const std::string& path, unsigned long flag) {
  struct statvfs mount {};
  return statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & flag) != 0;
}

std::optional<std::string> why_not_runnable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno == EACCES ? std::nullopt : std::optional(error_text(errno));
  if (!S_ISREG(status.st_mode)) return "it is not a file";
  if ((status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0) return "it is not executable; fix that with chmod +x";
  if (is_mounted_with(path, ST_NOEXEC)) return "its filesystem is mounted noexec";

  const std::string line = split(read_file(path, KiB).value_or(""), '\n').front();
  if (!line.starts_with("#!")) return std::nullopt;
  if (line.ends_with('\r')) return "it has Windows line endings";
  const auto interpreter = words(line.substr(2));
  if (!interpreter.empty() && !exists(interpreter.front()))
    return "its interpreter " + interpreter.front() + " does not exist";
  return std::nullopt;
}

std::optional<std::string> why_not_writable(const std::string& path) {
  const std::string folder = parent_of(path);
  struct stat status {};
  if (stat((folder + "/").c_str(), &status) != 0)
    return errno == EACCES ? std::nullopt : std::optional(folder + ": " + error_text(errno));
  if (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return "it is a folder";
  if (is_mounted_with(folder, ST_RDONLY)) return "its filesystem is read-only";
  return std::nullopt;
}

}  // namespace

std::vector<std::string> unusable_hooks(const Config& config) {
  std::vector<std::string> messages;
  for (const Hook& hook : config.hooks) {
    if (const auto why = why_not_runnable(hook.command.front()))
      messages.push_back("the hook " + hook.command.front() + " cannot run: " + *why);
  }
  return messages;
}

std::optional<std::string> unusable_metrics_file(const Config& config) {
  const std::string path = config.metrics.textfile.value_or("");
  const auto why = path.empty() ? std::nullopt : why_not_writable(path);
  return why ? std::optional("the metrics file " + path + " cannot be written: " + *why) : std::nullopt;
}

}  // namespace tierd
