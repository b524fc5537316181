tierd_library(base PUBLIC tierd_policies_core fmt::fmt nlohmann_json::nlohmann_json Threads::Threads PRIVATE Boost::filesystem)
target_include_directories(tierd_base PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
