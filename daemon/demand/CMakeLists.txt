tierd_library(demand PUBLIC tierd_files)
