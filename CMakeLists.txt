cmake_minimum_required(VERSION 3.25)
project(tierd VERSION 0.2.0 LANGUAGES CXX)

option(TIERD_DAEMON "Build the program, and not only its policies" ON)
option(TIERD_TESTS "Build the tests and their tools" OFF)
option(TIERD_TOOLS "Build those tools, which the demo needs, without the tests" OFF)
set(TIERD_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")
option(TIERD_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Sizes and offsets pass 4 GiB on 32-bit machines too.
add_compile_definitions(_FILE_OFFSET_BITS=64)
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${TIERD_WERROR}>:-Werror>)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # it fires on correct string concatenation
endif()
if(TIERD_SANITIZE)
  add_compile_options(-fsanitize=${TIERD_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${TIERD_SANITIZE})
endif()

include(GNUInstallDirs)
# The config is in /etc whatever the prefix, unless the builder names another place in full.
if(IS_ABSOLUTE ${CMAKE_INSTALL_SYSCONFDIR})
  set(TIERD_SYSCONFDIR ${CMAKE_INSTALL_SYSCONFDIR})
else()
  set(TIERD_SYSCONFDIR /etc)
endif()

# One library per folder, made of every source in it.
function(tierd_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(tierd_${name} STATIC ${sources})
  target_link_libraries(tierd_${name} ${ARGN})
  # Headers take most of the compiler's time, so with CMAKE_UNITY_BUILD each folder reads them once.
  set_target_properties(tierd_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP whole)
endfunction()

add_subdirectory(policies)
if(TIERD_DAEMON)
  add_subdirectory(daemon)
  add_subdirectory(etc)
  add_subdirectory(man)
endif()
if(TIERD_DAEMON AND (TIERD_TESTS OR TIERD_TOOLS))
  add_subdirectory(tests/disks)
  add_subdirectory(tests/tools)
endif()
if(TIERD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
