add_subdirectory(isa)

add_executable(vnode-probe probe.cpp)
gpuqual_device_sources(vnode-probe probe_kernels.hip)
add_executable(vnode-driver-probe driver_probe.cpp)

gpuqual_glob(sources *_test.cpp)
gpuqual_add_tests(emulator SOURCES launch.cpp ${sources} LIBRARIES gpuqual::vnode_node
                  NEEDS gpuqual-vnode vnode-probe vnode-driver-probe)
target_compile_definitions(emulator-tests PRIVATE VNODE_GPU_TARGETS="$<JOIN:${GPUQUAL_GPU_TARGETS}, >")
