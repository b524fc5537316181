tierd_library(shortcut)
target_include_directories(tierd_shortcut PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
# Loading the C++ library would double the time of the front.
target_compile_options(tierd_shortcut PRIVATE -fno-exceptions)
