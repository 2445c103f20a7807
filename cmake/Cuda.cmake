# Finds CUDA, and offers it as Rocm.cmake offers ROCm: gpuqual::hip, GPUQUAL_HIP_COMPILE and
# gpuqual_offload_flags().
find_package(CUDAToolkit REQUIRED)

add_library(gpuqual::hip INTERFACE IMPORTED GLOBAL)
target_link_libraries(gpuqual::hip INTERFACE CUDA::cudart_static)
target_compile_definitions(gpuqual::hip INTERFACE __HIP_PLATFORM_NVIDIA__)

set(GPUQUAL_HIP_COMPILE ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -std=c++20 --expt-relaxed-constexpr
    -D__HIP_PLATFORM_NVIDIA__)

function(gpuqual_offload_flags result)
  list(TRANSFORM ARGN REPLACE "^sm_(.+)" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE flags)
  set(${result} ${flags} PARENT_SCOPE)
endfunction()
