tierd_library(levers PUBLIC tierd_host tierd_store PRIVATE PkgConfig::libbtrfsutil)
