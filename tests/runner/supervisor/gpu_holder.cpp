// Someone else's job: starts the runtime, makes a queue on the GPU on each PCI bus named, and
// waits.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

hsa_status_t hold_if_on_bus(hsa_agent_t agent, void* bus) {
  uint32_t location = 0;
  hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(HSA_AMD_AGENT_INFO_BDFID), &location);
  if (location >> 8 != std::strtoul(static_cast<char*>(bus), nullptr, 16)) {
    return HSA_STATUS_SUCCESS;
  }
  hsa_queue_t* queue = nullptr;
  return hsa_queue_create(agent, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue);
}

}  // namespace

int main(int argc, char** argv) {
  if (hsa_init() != HSA_STATUS_SUCCESS) return 1;
  for (int i = 1; i < argc; ++i) {
    if (hsa_iterate_agents(hold_if_on_bus, argv[i]) != HSA_STATUS_SUCCESS) return 1;
  }
  std::puts("holding");
  std::fflush(stdout);
  pause();
}
