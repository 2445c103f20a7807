// A user's program that knows nothing of gpuqual: it copies numbers in, adds one, and copies back.
#include <hip/hip_runtime.h>

__global__ void add_one(int* numbers) { ++numbers[threadIdx.x]; }

int main() {
  // Pinned and large, since the runtime gives other copies to a kernel and not to SDMA.
  constexpr size_t kBytes = 256 << 10;
  int* on_host = nullptr;
  int* on_gpu = nullptr;
  if (hipHostMalloc(&on_host, kBytes) != hipSuccess) return 1;
  if (hipMalloc(&on_gpu, kBytes) != hipSuccess) return 1;
  on_host[0] = 41;
  if (hipMemcpy(on_gpu, on_host, kBytes, hipMemcpyHostToDevice) != hipSuccess) return 1;
  add_one<<<1, 64>>>(on_gpu);
  if (hipMemcpy(on_host, on_gpu, kBytes, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  return on_host[0] == 42 ? 0 : 1;
}
