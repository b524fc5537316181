tierd_library(cli PUBLIC tierd_service PRIVATE CLI11::CLI11)
# What the planner needs.
tierd_keep_apart(outcome.cpp plan.cpp plan_format.cpp plan_report.cpp selection.cpp terminal.cpp)
