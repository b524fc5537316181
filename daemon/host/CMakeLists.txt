tierd_library(host PUBLIC tierd_btrfs tierd_policies_kernels PRIVATE Boost::iostreams PkgConfig::libbtrfsutil)
