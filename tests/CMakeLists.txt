find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
add_subdirectory(tools)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE tierd_cli GTest::gtest_main GTest::gmock rapidcheck)
target_compile_definitions(unit-tests PRIVATE TIERD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND unit-tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES LABELS unit ENVIRONMENT RC_PARAMS=seed=1)

function(tierd_test name tier)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${tier} TIMEOUT 1500 ENVIRONMENT TIERD_BUILD=${PROJECT_BINARY_DIR})
endfunction()

# A mount namespace each, so that no daemon under test sees another test's pool.
file(GLOB system_tests CONFIGURE_DEPENDS system/*.bats)
foreach(file ${system_tests})
  get_filename_component(name ${file} NAME_WE)
  tierd_test(system/${name} system unshare --mount bats ${file})
endforeach()

function(guest_test kernel name)
  tierd_test(vm/${kernel}/${name} vm tests/vm/boot ${kernel} bats ${ARGN})
endfunction()

foreach(kernel stock-6.1 stock-6.12)
  guest_test(${kernel} placement tests/system/placement.bats)
endforeach()
guest_test(stock-6.12 stacks tests/vm/stacks.bats)
set_property(TEST vm/stock-6.12/stacks APPEND PROPERTY ENVIRONMENT TIERD_VM_EXTRA_DISKS=1)
