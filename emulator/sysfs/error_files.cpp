// Error counts, in the driver's and the PCI core's formats.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "emulator/sysfs/attributes.hpp"

namespace gpuqual::vnode {
namespace {

std::string if_readable(const Subject& gpu, const std::string& counts) {
  return gpu.config.fault(FaultKind::kRasUnreadable, gpu.gpu) ? "Query currently inaccessible\n"
                                                              : counts;
}

}  // namespace

std::string show_umc_errors(const Subject& gpu) {
  return if_readable(gpu, fmt::format("ue: {}\nce: {}\nde: 0\n", gpu.state().uncorrectable_errors,
                                      gpu.state().correctable_errors));
}

std::string show_xgmi_wafl_errors(const Subject& gpu) {
  const double errors = gpu.config.fault_key(FaultKind::kXgmiDown, gpu.gpu, "errors", 0);
  return if_readable(gpu, fmt::format("ue: {:.0f}\nce: 0\n", errors));
}

std::string show_block_errors(const Subject& gpu) { return if_readable(gpu, "ue: 0\nce: 0\n"); }

// The driver retires the page of each uncorrectable error.
std::string show_bad_pages(const Subject& gpu) {
  const unsigned pages = gpu.config.bad_pages_at_start(gpu.gpu) + gpu.state().uncorrectable_errors;
  const double failed = gpu.config.fault_key(FaultKind::kBadPages, gpu.gpu, "failed", 0);
  std::string text;
  for (unsigned page = 0; page < pages; ++page) {
    text += fmt::format("0x{:08x} : 0x00001000 : {}\n", 0x1a2b3 + 0x101 * page,
                        page < failed ? 'F' : 'R');
  }
  return text;
}

// The hardware keeps two bits: one error, or more.
std::string show_xgmi_error(const Subject& gpu) {
  return fmt::format("{}\n", std::min(std::exchange(gpu.state().xgmi_errors_unread, 0), 2U));
}

std::string aer_correctable_text(unsigned bad_packets, unsigned replay_timeouts) {
  return fmt::format(
      "RxErr 0\nBadTLP {}\nBadDLLP 0\nRollover 0\nTimeout {}\nNonFatalErr 0\nCorrIntErr 0\n"
      "HeaderOF 0\nTOTAL_ERR_COR {}\n",
      bad_packets, replay_timeouts, bad_packets + replay_timeouts);
}

std::string aer_uncorrectable_text(std::string_view severity) {
  std::string text;
  for (const char* error :
       {"Undefined", "DLP", "SDES", "TLP", "FCP", "CmpltTO", "CmpltAbrt", "UnxCmplt", "RxOF",
        "MalfTLP", "ECRC", "UnsupReq", "ACSViol", "UncorrIntErr", "BlockedTLP", "AtomicOpBlocked",
        "TLPBlockedErr", "PoisonTLPBlocked"}) {
    text += fmt::format("{} 0\n", error);
  }
  return text + fmt::format("TOTAL_ERR_{} 0\n", severity);
}

}  // namespace gpuqual::vnode
