tierd_library(store PUBLIC tierd_base PRIVATE PkgConfig::sqlite3 nlohmann_json::nlohmann_json)
