add_executable(workload workload.cpp)
target_link_libraries(workload PRIVATE tierd_base)

add_executable(file-user file_user.cpp)
target_link_libraries(file-user PRIVATE tierd_base)

add_executable(check-allocator check_allocator.cpp)
target_link_libraries(check-allocator PRIVATE tierd_pool)

# Loaded into other programs, which bring no sanitizer runtime.
add_library(faults MODULE faults.cpp)
set_target_properties(faults PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(faults PRIVATE -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)

add_executable(fake-logind fake_logind.cpp)
target_link_libraries(fake-logind PRIVATE PkgConfig::libsystemd)

add_custom_target(daemon-test-programs DEPENDS tierd workload file-user faults slow_disk disk-view fake-logind)
