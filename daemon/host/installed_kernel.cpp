#include "host/installed_kernel.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "host/kernel_image.hpp"

namespace tierd {
namespace {

std::optional<std::string> first_file(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (auto content = read_file(path, 512 * MiB)) return content;
  }
  return std::nullopt;
}

std::set<std::string> enabled_options(const std::string& config) {
  std::set<std::string> options;
  for (const std::string& line : split(config, '\n')) {
    if (line.starts_with("CONFIG_BTRFS") && (line.ends_with("=y") || line.ends_with("=m")))
      options.insert(line.substr(0, line.size() - 2));
  }
  return options;
}

template <class Words>
std::set<std::string> found_in(const std::string& text, const Words& wanted, const std::string& ending) {
  std::set<std::string> found;
  for (const char* word : wanted) {
    if (text.find(word + ending) != std::string::npos) found.insert(word);
  }
  return found;
}

std::optional<std::string> btrfs_module(const std::string& modules) {
  std::vector<std::string> paths;
  // In the order in which depmod prefers them.
  for (const char* folder : {"/updates/dkms/", "/updates/", "/extra/", "/kernel/fs/btrfs/"}) {
    for (const char* suffix : {"", ".xz", ".zst", ".gz"}) paths.push_back(modules + folder + "btrfs.ko" + suffix);
  }
  return first_file(paths);
}

}  // namespace

KernelEvidence inspect_kernel(const std::string& root, const std::string& release) {
  if (release.find('/') != std::string::npos || release.starts_with('.'))
    throw UsageError("'" + release + "' is not a kernel release such as `uname -r` prints");
  const std::string modules =
      root + (exists(root + "/lib/modules/" + release) ? "/lib/modules/" : "/usr/lib/modules/") + release;
  const std::vector images{root + "/boot/vmlinuz-" + release, modules + "/vmlinuz", root + "/boot/kernel-" + release};
  const auto config = first_file({root + "/boot/config-" + release, modules + "/config", modules + "/build/.config"});
  if (!config && !exists(modules) && std::ranges::none_of(images, [](const auto& image) { return exists(image); })) {
    const auto installed = list_directory(root + "/lib/modules");
    throw UsageError("no kernel " + release + " is installed" +
                     (installed.empty() ? "" : "; there is " + join(installed)));
  }

  KernelEvidence evidence;
  if (config) evidence.options = enabled_options(*config);
  const auto module = btrfs_module(modules);
  evidence.built_in = !module;
  const auto packed = module ? module : first_file(images);
  const auto code = packed ? unpack_kernel_code(*packed) : std::nullopt;
  if (!code || code->find("BTRFS") == std::string::npos || code->find("exclusive_operation") == std::string::npos)
    return evidence;
  evidence.strings = found_in(*code, kTelltaleStrings, std::string(1, '\0'));
  evidence.symbols = found_in(module ? *code : built_in_symbol_names(*code), kTelltaleSymbols, "");
  return evidence;
}

std::map<std::string, std::string> boot_read_policies(const std::string& root) {
  std::vector files{root + "/proc/cmdline", root + "/etc/kernel/cmdline", root + "/etc/default/grub"};
  for (const std::string& folder :
       {root + "/etc/default/grub.d/", root + "/etc/modprobe.d/", root + "/boot/loader/entries/"}) {
    for (const std::string& entry : list_directory(folder)) {
      if (entry.ends_with(".cfg") || entry.ends_with(".conf")) files.push_back(folder + entry);
    }
  }
  std::map<std::string, std::string> values;
  for (const std::string& file : files) {
    for (const std::string& line : split(read_file(file).value_or(""), '\n')) {
      const auto fields = words(line);
      const bool module_options = fields.size() > 2 && fields[0] == "options" && fields[1] == "btrfs";
      const std::string key = module_options ? "read_policy=" : "btrfs.read_policy=";
      const size_t at = line.find(key);
      if (at == std::string::npos || line.find('#') < at) continue;
      const std::string rest = line.substr(at + key.size());
      values[rest.substr(0, rest.find_first_of(" \t\r\"'"))] = file;
    }
  }
  return values;
}

}  // namespace tierd
