tierd_library(base PUBLIC tierd_reads fmt::fmt Threads::Threads PRIVATE Boost::filesystem)
target_include_directories(tierd_base PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
