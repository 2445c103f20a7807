# Builds for AMD GPUs. Defines GPUQUAL_DEVICE_COMPILE and GPUQUAL_DEVICE_TARGET_FLAGS, and targets for
# the optional parts of ROCm that are there.
include(Rocm)
include(GpuTargets)
set(GPUQUAL_DEVICE_COMPILE ${GPUQUAL_HIP_COMPILE} -O3 -fPIC ${GPUQUAL_WARNINGS})
gpuqual_offload_flags(GPUQUAL_DEVICE_TARGET_FLAGS ${GPUQUAL_GPU_TARGETS})

# The monitor loads these two libraries at run time, so it needs only their headers.
gpuqual_rocm_headers(gpuqual::rocm_smi_headers rocm_smi/rocm_smi.h)
gpuqual_rocm_headers(gpuqual::amd_smi_headers amd_smi/amdsmi.h)
gpuqual_find_rocm_library(rocm_smi64)
gpuqual_find_rocm_library(amd_smi)
if(rocm_smi64_LIBRARY AND TARGET gpuqual::rocm_smi_headers)
  gpuqual_rocm_library(gpuqual::smi rocm_smi64 rocm_smi/rocm_smi.h)
endif()

# The virtual node disassembles kernels with comgr, whose header moved into a folder in ROCm 6.
gpuqual_find_rocm_library(amd_comgr)
gpuqual_rocm_headers(gpuqual::comgr_headers amd_comgr/amd_comgr.h)
if(TARGET gpuqual::comgr_headers)
  target_include_directories(gpuqual::comgr_headers INTERFACE ${GPUQUAL_ROCM_INCLUDE}/amd_comgr)
else()
  gpuqual_rocm_headers(gpuqual::comgr_headers amd_comgr.h)
endif()

if(GPUQUAL_EMULATOR AND NOT (amd_comgr_LIBRARY AND TARGET gpuqual::comgr_headers))
  message(WARNING "The virtual node is left out: the ROCm in ${ROCM_PATH} lacks libamd_comgr or its header.")
  set(GPUQUAL_EMULATOR OFF)
endif()
