// The table of parameters, with the defaults of Linux 6.12.
#include "emulator/node/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuqual::vnode {
namespace {

using enum ParameterType::Format;

// clang-format off
constexpr ParameterType kParameterTypes[] = {
  // These act on the node.
  {"noretry", -1, kSigned, -1, 1}, {"runpm", -1, kSigned, -2, 2}, {"ras_enable", -1},
  {"ras_mask", -1, kUnsigned}, {"bad_page_threshold", -1}, {"user_partt_mode", -2, kUnsigned},
  // These are only shown.
  {"aspm", -1}, {"compute_multipipe", -1}, {"cwsr_enable", 1}, {"debug_evictions", 0, kYesOrNo, 0, 1},
  {"debug_mask", 0, kUnsigned}, {"discovery", -1}, {"dpm", -1}, {"emu_mode", 0},
  {"enforce_isolation", 0, kYesOrNo, 0, 1}, {"exp_hw_support", 0}, {"fw_load_type", -1},
  {"gartsize", -1, kUnsigned}, {"gpu_recovery", -1}, {"gttsize", -1}, {"halt_if_hws_hang", 0},
  {"hws_gws_support", 0, kYesOrNo, 0, 1}, {"hws_max_conc_proc", -1}, {"ip_block_mask", -1, kUnsigned},
  {"max_num_of_queues_per_device", 4096}, {"mcbp", -1}, {"mes", 0}, {"msi", -1}, {"mtype_local", 0},
  {"no_queue_eviction_on_vm_fault", 0}, {"no_system_mem_limit", 0, kYesOrNo, 0, 1}, {"num_kcq", -1},
  {"pcie_gen2", -1}, {"pcie_gen_cap", 0, kUnsigned}, {"pcie_lane_cap", 0, kUnsigned},
  {"pcie_p2p", 1, kYesOrNo, 0, 1}, {"pg_mask", -1, kUnsigned}, {"ppfeaturemask", 0xfff7bfff, kHexadecimal},
  {"queue_preemption_timeout_ms", 9000}, {"reset_method", -1},
  {"sched_hw_submission", 2}, {"sched_jobs", 32}, {"sched_policy", 0}, {"send_sigterm", 0},
  {"svm_default_granularity", 9, kUnsigned}, {"tmz", -1}, {"use_xgmi_p2p", 1}, {"vis_vramlimit", 0},
  {"vm_block_size", -1}, {"vm_fault_stop", 0}, {"vm_fragment_size", -1}, {"vm_size", -1},
  {"vm_update_mode", -1}, {"vramlimit", -1},
};
// clang-format on

}  // namespace

std::span<const ParameterType> parameter_types() { return kParameterTypes; }

std::string ParameterType::show(int64_t value) const {
  if (format == kYesOrNo) return value != 0 ? "Y" : "N";
  if (format == kSigned) return std::to_string(static_cast<int32_t>(value));
  const auto bits = static_cast<uint32_t>(value);
  return format == kHexadecimal ? fmt::format("{:#08x}", bits) : std::to_string(bits);
}

size_t Parameters::index_of(std::string_view name) {
  return std::ranges::find(kParameterTypes, name, &ParameterType::name) - kParameterTypes;
}

int64_t Parameters::operator[](std::string_view name) const {
  const size_t index = index_of(name);
  return given_.at(index).value_or(parameter_types()[index].preset);
}

}  // namespace gpuqual::vnode
