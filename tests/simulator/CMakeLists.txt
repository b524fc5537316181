tierd_library(simulator PUBLIC tierd_reads)
