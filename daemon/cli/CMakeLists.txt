tierd_library(cli PUBLIC tierd_service PRIVATE CLI11::CLI11)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_DEFINITIONS TIERD_VERSION="${PROJECT_VERSION}")
