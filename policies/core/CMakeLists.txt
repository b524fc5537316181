tierd_library(policies_core)
target_include_directories(tierd_policies_core PUBLIC ${PROJECT_SOURCE_DIR})
