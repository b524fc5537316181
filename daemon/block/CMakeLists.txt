tierd_library(block PUBLIC tierd_base tierd_policies_roles PRIVATE PkgConfig::libudev)
