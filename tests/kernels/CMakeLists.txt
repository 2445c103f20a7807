# The references, the kernels' edge cases, and the audit of the compiled code.
gpuqual_add_tests(kernels SOURCES arithmetic_test.cpp LIBRARIES gpuqual::kernels)

if(TARGET gpuqual-vnode AND "gfx90a" IN_LIST GPUQUAL_GPU_TARGETS)
  add_executable(on-gpu-tests on_gpu_test.cpp)
  target_link_libraries(on-gpu-tests PRIVATE gpuqual::suites GTest::gmock_main)
  add_test(NAME RateKernels.OnVirtualMi210
           COMMAND gpuqual-vnode mi210 -- $<TARGET_FILE:on-gpu-tests>)
  set_tests_properties(RateKernels.OnVirtualMi210 PROPERTIES LABELS on-gpu TIMEOUT 600)
endif()

set(audited ${GPUQUAL_GPU_TARGETS})
list(FILTER audited INCLUDE REGEX "^gfx9(0a|42)$")
if(NOT audited)
  return()
endif()

list(GET audited 0 gfx)
set(flawed ${CMAKE_CURRENT_BINARY_DIR}/flawed.co)
add_custom_command(
  OUTPUT ${flawed}
  COMMAND ${GPUQUAL_DEVICE_COMPILE} --offload-arch=${gfx} --cuda-device-only --no-gpu-bundle-output
          -nogpuinc -nogpulib -c ${CMAKE_CURRENT_SOURCE_DIR}/flawed.hip -o ${flawed}
  DEPENDS flawed.hip
  COMMENT "Building the kernels that the audit must reject"
  VERBATIM)

gpuqual_add_tests(audit SOURCES audit.cpp audit_test.cpp code_object.cpp ${flawed}
                  LIBRARIES fmt::fmt gpuqual::comgr_headers ${amd_comgr_LIBRARY} NEEDS gpuqual::kernels)
list(JOIN audited "\",\"" quoted)
target_compile_definitions(audit-tests PRIVATE "AUDITED_TARGETS=\"${quoted}\""
  KERNEL_LIBRARY="$<TARGET_FILE:gpuqual::kernels>" FLAWED_CODE="${flawed}")
