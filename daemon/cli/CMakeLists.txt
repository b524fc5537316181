tierd_library(cli PUBLIC tierd_service PRIVATE CLI11::CLI11)
