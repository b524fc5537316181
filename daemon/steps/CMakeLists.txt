tierd_library(steps PUBLIC tierd_demand)
