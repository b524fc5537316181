tierd_library(placement PUBLIC tierd_steps)
