// The HIP API, and a check for each call. On NVIDIA, the names that gpuqual uses are mapped to
// CUDA's.
#pragma once

#include <stdexcept>
#include <string>

#ifndef __HIP_PLATFORM_NVIDIA__

// Later versions of the API give hipMemAdvise another signature.
#ifndef HIP_TARGET_API_VERSION
#define HIP_TARGET_API_VERSION 700
#endif

#include <hip/hip_runtime_api.h>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
// HIP's macro breaks the attribute of that name in any standard header that comes after it.
#undef __noinline__
#endif

namespace gpuqual {
// gfx90a:sramecc+:xnack-
inline std::string isa_name(const hipDeviceProp_t& device) { return device.gcnArchName; }
inline size_t most_lds_bytes(const hipDeviceProp_t& device) { return device.sharedMemPerBlock; }
}  // namespace gpuqual

#else

#include <cuda_runtime.h>

// Keep the list sorted.
#define hipDeviceCanAccessPeer cudaDeviceCanAccessPeer
#define hipDeviceEnablePeerAccess cudaDeviceEnablePeerAccess
#define hipDeviceGetPCIBusId cudaDeviceGetPCIBusId
#define hipDeviceMallocFinegrained 1
#define hipDeviceProp_t cudaDeviceProp
#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipErrorIllegalState cudaErrorIllegalState
#define hipErrorInvalidValue cudaErrorInvalidValue
#define hipErrorNotReady cudaErrorNotReady
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipErrorPeerAccessAlreadyEnabled cudaErrorPeerAccessAlreadyEnabled
#define hipError_t cudaError_t
#define hipEventCreate cudaEventCreate
#define hipEventDestroy cudaEventDestroy
#define hipEventElapsedTime cudaEventElapsedTime
#define hipEventQuery cudaEventQuery
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipEvent_t cudaEvent_t
#define hipFree cudaFree
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorName cudaGetErrorName
#define hipGetLastError cudaGetLastError
#define hipGraphAddKernelNode cudaGraphAddKernelNode
#define hipGraphAddMemcpyNode1D cudaGraphAddMemcpyNode1D
#define hipGraphCreate cudaGraphCreate
#define hipGraphDestroy cudaGraphDestroy
#define hipGraphExecDestroy cudaGraphExecDestroy
#define hipGraphExec_t cudaGraphExec_t
#define hipGraphInstantiateWithFlags cudaGraphInstantiateWithFlags
#define hipGraphLaunch cudaGraphLaunch
#define hipGraphNode_t cudaGraphNode_t
#define hipGraph_t cudaGraph_t
#define hipHostFree cudaFreeHost
#define hipHostMalloc cudaHostAlloc
#define hipHostMallocCoherent cudaHostAllocMapped
#define hipHostMallocNonCoherent cudaHostAllocMapped
#define hipKernelNodeParams cudaKernelNodeParams
#define hipLaunchKernel cudaLaunchKernel
#define hipMalloc cudaMalloc
#define hipMallocManaged cudaMallocManaged
#define hipMemGetInfo cudaMemGetInfo
#define hipMemcpy cudaMemcpy
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemcpyDeviceToDevice cudaMemcpyDeviceToDevice
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipMemcpyPeerAsync cudaMemcpyPeerAsync
#define hipMemset cudaMemset
#define hipMemsetAsync cudaMemsetAsync
#define hipRuntimeGetVersion cudaRuntimeGetVersion
#define hipSetDevice cudaSetDevice
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamCaptureModeGlobal cudaStreamCaptureModeGlobal
#define hipStreamCreateWithFlags cudaStreamCreateWithFlags
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamEndCapture cudaStreamEndCapture
#define hipStreamNonBlocking cudaStreamNonBlocking
#define hipStreamSynchronize cudaStreamSynchronize
#define hipStreamWaitEvent cudaStreamWaitEvent
#define hipStream_t cudaStream_t
#define hipSuccess cudaSuccess

namespace gpuqual {
inline std::string isa_name(const hipDeviceProp_t& device) {
  return "sm_" + std::to_string(device.major) + std::to_string(device.minor);
}
inline size_t most_lds_bytes(const hipDeviceProp_t& device) {
  return device.sharedMemPerBlockOptin;
}

// CUDA has no fine-grained device memory.
inline cudaError_t hipExtMallocWithFlags(void**, size_t, unsigned) { return cudaErrorNotSupported; }
}  // namespace gpuqual

#endif

// For a function that a kernel and its CPU reference share.
#if defined(__HIP__) || defined(__CUDACC__)
#define GPUQUAL_HOST_DEVICE __attribute__((host)) __attribute__((device))
#else
#define GPUQUAL_HOST_DEVICE
#endif

namespace gpuqual {

struct HipError : std::runtime_error {
  HipError(hipError_t status, const char* call, const char* file, int line);

  hipError_t status;
  std::string why_no_memory = "is another job using the GPU?";  // for hipErrorOutOfMemory
};

}  // namespace gpuqual

#define HIP_CHECK(...)                                                         \
  do {                                                                         \
    if (const hipError_t hip_status = (__VA_ARGS__); hip_status != hipSuccess) \
      throw ::gpuqual::HipError(hip_status, #__VA_ARGS__, __FILE__, __LINE__); \
  } while (false)
