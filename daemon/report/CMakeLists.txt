tierd_library(report PUBLIC tierd_pool)
