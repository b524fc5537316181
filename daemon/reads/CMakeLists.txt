tierd_library(reads PUBLIC tierd_pool)
