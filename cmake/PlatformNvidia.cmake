# Builds the same kernels with nvcc. Defines gpuqual::hip, gpuqual::smi and GPUQUAL_DEVICE_COMPILE.
include(Cuda)
set(GPU_TARGETS sm_90 CACHE STRING "GPUs to build for")
set(GPUQUAL_GPU_TARGETS ${GPU_TARGETS})

find_path(NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
find_library(NVML_LIBRARY nvidia-ml HINTS ${CUDAToolkit_LIBRARY_DIR} PATH_SUFFIXES stubs REQUIRED)
add_library(gpuqual::smi INTERFACE IMPORTED GLOBAL)
target_include_directories(gpuqual::smi INTERFACE ${NVML_INCLUDE_DIR})
target_link_libraries(gpuqual::smi INTERFACE ${NVML_LIBRARY})
# The library found may be the link stub, which must never be loaded.
set(CMAKE_SKIP_RPATH ON)

set(GPUQUAL_DEVICE_COMPILE ${GPUQUAL_HIP_COMPILE} -O3 -lineinfo -Xcompiler=-fPIC)
if(GPUQUAL_WERROR)
  list(APPEND GPUQUAL_DEVICE_COMPILE --Werror=all-warnings)
endif()
gpuqual_offload_flags(GPUQUAL_DEVICE_TARGET_FLAGS ${GPU_TARGETS})
