# The interpreter alone, with no driver: kernels.hip becomes one plain code object for each GPU.
if(NOT TARGET vnode_isa)
  return()
endif()

set(code_objects "")
foreach(gfx IN LISTS GPUQUAL_GPU_TARGETS)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${gfx}.co)
  set(flags -ffp-contract=off)
  if(gfx MATCHES "gfx942|gfx950")
    list(APPEND flags -mllvm -amdgpu-kernarg-preload-count=4)
  endif()
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${GPUQUAL_DEVICE_COMPILE} ${flags} --offload-arch=${gfx} --cuda-device-only
            --no-gpu-bundle-output -I${PROJECT_SOURCE_DIR}
            -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hip -o ${object}
    DEPENDS kernels.hip lane_functions.hpp
    COMMENT "Building the interpreter's test kernels for ${gfx}"
    VERBATIM)
  list(APPEND code_objects ${object})
endforeach()

gpuqual_glob(sources *.cpp)
gpuqual_add_tests(isa SOURCES ${sources} ${code_objects} LIBRARIES gpuqual::vnode_isa)
list(JOIN GPUQUAL_GPU_TARGETS "\",\"" quoted)
target_compile_definitions(isa-tests PRIVATE "ISA_TEST_TARGETS=\"${quoted}\"")
