tierd_library(btrfs PUBLIC tierd_block tierd_policies_pacing PRIVATE PkgConfig::libbtrfsutil PkgConfig::mount)
