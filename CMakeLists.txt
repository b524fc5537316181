cmake_minimum_required(VERSION 3.25)
project(tierd VERSION 0.1.0 LANGUAGES CXX)

option(TIERD_TESTS "Build the tests and their tools" OFF)
option(TIERD_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${TIERD_WERROR}>:-Werror>)

include(GNUInstallDirs)

# One library per folder, made of every source in it.
function(tierd_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(tierd_${name} STATIC ${sources})
  target_link_libraries(tierd_${name} ${ARGN})
endfunction()

add_subdirectory(policies)
add_subdirectory(daemon)
if(TIERD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
