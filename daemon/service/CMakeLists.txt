tierd_library(service
  PUBLIC tierd_kernel tierd_store tierd_config nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::libsystemd)
