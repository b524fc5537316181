tierd_library(files PUBLIC tierd_pool)
