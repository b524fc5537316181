add_executable(workload workload.cpp)
target_link_libraries(workload PRIVATE tierd_base)

add_executable(file-user file_user.cpp)
target_link_libraries(file-user PRIVATE tierd_base)

add_executable(check-allocator check_allocator.cpp)
target_link_libraries(check-allocator PRIVATE tierd_pool)

# Loaded into other programs, which bring no sanitizer runtime.
foreach(module faults slow_disk)
  add_library(${module} MODULE ${module}.cpp)
  set_target_properties(${module} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_compile_options(${module} PRIVATE -fno-sanitize=all)
  target_link_options(${module} PRIVATE -fno-sanitize=all)
endforeach()

add_executable(fake-logind fake_logind.cpp)
target_link_libraries(fake-logind PRIVATE PkgConfig::libsystemd)

add_custom_target(daemon-test-programs DEPENDS tierd workload file-user faults slow_disk fake-logind)
add_custom_target(release-test-programs DEPENDS daemon-test-programs check-allocator man policy-tests)
