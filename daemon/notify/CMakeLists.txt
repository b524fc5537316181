tierd_library(notify PUBLIC tierd_pool PRIVATE PkgConfig::libsystemd)
