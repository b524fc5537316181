# Each may use those before it.
foreach(folder core model roles planner reads pacing kernels advice)
  add_subdirectory(${folder})
endforeach()
