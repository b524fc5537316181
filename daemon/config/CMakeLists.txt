tierd_library(config PUBLIC tierd_base PRIVATE PkgConfig::yaml-cpp)
