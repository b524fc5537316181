# Other builds only compile it, so that it is linted.
if(TIERD_SANITIZE MATCHES fuzzer)
  add_executable(fuzz-parsers parsers.cpp)
  target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz-parsers OBJECT parsers.cpp)
endif()
target_link_libraries(fuzz-parsers PRIVATE tierd_config tierd_host tierd_store)
