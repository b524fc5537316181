tierd_library(kernel PUBLIC tierd_base PRIVATE Boost::iostreams PkgConfig::libbtrfsutil PkgConfig::libudev PkgConfig::mount)
