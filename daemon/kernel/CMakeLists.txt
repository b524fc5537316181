tierd_library(kernel PUBLIC tierd_base PRIVATE Boost::iostreams PkgConfig::libbtrfsutil PkgConfig::libudev PkgConfig::mount)
# They need five libraries to unpack kernels, which the planner does without.
tierd_keep_apart(installed_kernel.cpp kernel_image.cpp)
