// Holds rocm-smi's lock of the first GPU, as a suspended job does that was inside the library.
#include <rocm_smi/rocm_smi.h>

#include <cstdio>

// The library has this for its own tests, and keeps the lock while it sleeps.
rsmi_status_t rsmi_test_sleep(uint32_t device, uint32_t seconds);

int main() {
  if (rsmi_init(0) != RSMI_STATUS_SUCCESS) return 1;
  std::puts("holding");
  std::fflush(stdout);
  return rsmi_test_sleep(0, 60);
}
