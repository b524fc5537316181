# Their own speed is part of each figure, and nbdkit brings no sanitizer runtime.
add_compile_options(-O2 -fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_library(tierd_disks STATIC timing.cpp emulated_disk.cpp)
target_include_directories(tierd_disks PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(tierd_disks PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(slow_disk MODULE slow_disk.cpp)
set_target_properties(slow_disk PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(slow_disk PRIVATE tierd_disks)

find_package(PkgConfig REQUIRED)
pkg_check_modules(fuse3 REQUIRED IMPORTED_TARGET fuse3)
add_executable(disk-view disk_view.cpp)
target_link_libraries(disk-view PRIVATE tierd_disks PkgConfig::fuse3)
