tierd_library(kernel
  PUBLIC tierd_base tierd_policies_kernels tierd_policies_planner
  PRIVATE Boost::iostreams PkgConfig::libbtrfsutil PkgConfig::libudev PkgConfig::mount)
