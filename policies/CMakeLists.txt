tierd_library(policies)
target_include_directories(tierd_policies PUBLIC ${PROJECT_SOURCE_DIR})
add_subdirectory(reads)
