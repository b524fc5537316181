#pragma once

#include <filesystem>
#include <string>

#include "config/config.hpp"

namespace tierd {

struct Paths {
  std::string config_file;  // empty for the default, which need not exist
  std::string state_dir = "/var/lib/tierd";
  std::string runtime_dir = "/run/tierd";

  std::string config_path() const { return config_file.empty() ? kDefaultConfigPath : config_file; }
  std::string absolute_config_path() const { return std::filesystem::absolute(config_path()).lexically_normal(); }
  Config load() const { return config_from(read_config(config_path(), !config_file.empty())); }
};

}  // namespace tierd
