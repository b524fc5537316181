tierd_library(kernel PUBLIC tierd_base PRIVATE PkgConfig::libbtrfsutil PkgConfig::libudev PkgConfig::mount)
