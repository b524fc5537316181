tierd_library(service PUBLIC tierd_placement tierd_reads tierd_report tierd_notify PRIVATE PkgConfig::libsystemd)
