// HIP's host API. On NVIDIA, the names that this example uses stand for CUDA's.
#pragma once

#ifndef __HIP_PLATFORM_NVIDIA__

#include <hip/hip_runtime_api.h>

// HIP's macro breaks the attribute of that name in any standard header that comes after it.
#ifndef __HIP__
#undef __noinline__
#endif

#else

#include <cuda_runtime.h>

#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipError_t cudaError_t
#define hipEventCreate cudaEventCreate
#define hipEventDestroy cudaEventDestroy
#define hipEventElapsedTime cudaEventElapsedTime
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipEvent_t cudaEvent_t
#define hipFree cudaFree
#define hipGetErrorName cudaGetErrorName
#define hipGetLastError cudaGetLastError
#define hipHostFree cudaFreeHost
#define hipHostMalloc cudaHostAlloc
#define hipMalloc cudaMalloc
#define hipMemcpy cudaMemcpy
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipSuccess cudaSuccess

#endif
