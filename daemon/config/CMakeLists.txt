tierd_library(config PUBLIC tierd_base tierd_policies_pacing PRIVATE PkgConfig::yaml-cpp)
target_compile_definitions(tierd_config PUBLIC TIERD_SYSCONFDIR="${TIERD_SYSCONFDIR}")
