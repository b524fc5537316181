#pragma once

#include <string>

#include "base/folders.hpp"
#include "config/config.hpp"

namespace tierd {

struct Paths {
  std::string config_file;  // empty for the default, which need not exist
  std::string state_dir = kDefaultStateDir;
  std::string runtime_dir = kDefaultRuntimeDir;

  std::string config_path() const { return config_file.empty() ? kDefaultConfigPath : config_file; }
  std::vector<ConfigFile> config_files() const { return read_config(config_path(), !config_file.empty()); }
  Config load() const { return config_from(config_files()); }
};

}  // namespace tierd
