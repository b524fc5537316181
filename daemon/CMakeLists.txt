find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS filesystem iostreams)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
foreach(library libbtrfsutil libsystemd libudev mount sqlite3 yaml-cpp)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET GLOBAL ${library})
endforeach()

add_compile_definitions(TIERD_VERSION="${PROJECT_VERSION}")
# This code waits for the kernel, and its size is much of what an idle daemon keeps in memory.
if(CMAKE_BUILD_TYPE STREQUAL Release OR CMAKE_CXX_FLAGS MATCHES "-O[23]")
  add_compile_options(-Os)
endif()
# Each may use those before it.
foreach(folder base block btrfs host store config levers pool files demand steps placement reads report notify service cli)
  add_subdirectory(${folder})
endforeach()

add_executable(tierd main.cpp)
target_link_libraries(tierd PRIVATE tierd_cli)
install(TARGETS tierd DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT programs)
