# Each may use those before it.
foreach(folder core model roles claims levers steps planner reads pacing files kernels advice)
  add_subdirectory(${folder})
endforeach()
