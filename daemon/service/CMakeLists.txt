tierd_library(service
  PUBLIC tierd_kernel tierd_store tierd_config nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::libsystemd)
# What the planner needs. None of it may lead to libsystemd.
tierd_keep_apart(assignment.cpp fence_marker.cpp member_watch.cpp pause.cpp pools.cpp report.cpp survey.cpp)
