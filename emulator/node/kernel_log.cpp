// Kernel log records, worded as amdgpu words them.
#include "emulator/node/kernel_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <syslog.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>
#include <vector>

#include "emulator/node/clock.hpp"
#include "emulator/node/text.hpp"

namespace gpuqual::vnode {

void KernelLog::append(int priority, std::string_view text, std::string_view details) const {
  std::string record = fmt::format("{},{},{:.0f},-;", priority, sequence_++, wall_seconds() * 1e6);
  for (const unsigned char byte : text) {
    const bool plain = byte >= ' ' && byte < 127 && byte != '\\';
    record += plain ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  record += fmt::format("\n{}", details);
  const int fd = open(file_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  std::ignore = write(fd, record.data(), record.size());
  close(fd);
}

void KernelLog::about(int gpu, int level, std::string_view text) const {
  const std::string address = config_.pci(gpu).text();
  append(level, fmt::format("amdgpu {}: amdgpu: {}", address, text),
         fmt::format(" SUBSYSTEM=pci\n DEVICE=+pci:{}\n", address));
}

void KernelLog::from_user(std::string_view line) const {
  int64_t level = LOG_WARNING;
  if (const size_t end = line.find('>'); line.starts_with('<') && end != std::string_view::npos) {
    if (const auto given = parse_integer(line.substr(1, end - 1))) {
      level = *given & LOG_PRIMASK;
      line.remove_prefix(end + 1);
    }
  }
  if (line.ends_with('\n')) line.remove_suffix(1);
  append(LOG_USER | static_cast<int>(level), line);
}

void KernelLog::enumerate(int gpu) const {
  const PcieLink link = config_.host_link(gpu);
  const PcieLink best = config_.sku().pcie();
  if (link == best) return;
  append(
      LOG_INFO,
      fmt::format("pci {}: {:.3f} Gb/s available PCIe bandwidth, limited by {:.1f} GT/s PCIe x{} "
                  "link at {} (capable of {:.3f} Gb/s with {:.1f} GT/s PCIe x{} link)",
                  config_.pci(gpu).text(), 8 * link.gbps(), link.gigatransfers, link.lanes,
                  config_.root_port(gpu).text(), 8 * best.gbps(), best.gigatransfers, best.lanes));
}

void KernelLog::bad_pages(int gpu) const {
  const unsigned pages = config_.bad_pages_at_start(gpu);
  const unsigned threshold = config_.bad_page_threshold();
  if (pages == 0 || 10 * pages < 9 * threshold) return;
  about(gpu, LOG_WARNING,
        pages >= threshold
            ? fmt::format("Saved bad pages {} reaches threshold value {}", pages, threshold)
            : fmt::format("RAS records:{} exceeds 90% of threshold:{}", pages, threshold));
}

void KernelLog::probe(int gpu) const {
  const Sku& sku = config_.sku();
  const std::string address = config_.pci(gpu).text();
  const std::optional<int> card = config_.card(gpu);
  if (!card) {
    about(gpu, LOG_ERR, "amdgpu_device_ip_init failed");
    about(gpu, LOG_ERR, "Fatal error during GPU init");
    append(LOG_ERR,
           fmt::format("amdgpu {}: probe with driver amdgpu failed with error -62", address));
    return;
  }
  if (config_.fault(FaultKind::kNoPcieAtomics, gpu)) {
    about(gpu, LOG_INFO, "PCIE atomic ops is not supported");
  }
  if (config_.fault(FaultKind::kMissingPartition, gpu)) {
    about(gpu, LOG_WARNING,
          fmt::format("Skip xcp node #{} when out of drm node resource.",
                      config_.cards_of_device(gpu)));
  }
  about(gpu, LOG_INFO, sku.has_ecc() ? "MEM ECC is active." : "MEM ECC is not presented.");
  about(gpu, LOG_INFO, "SMU is initialized successfully!");
  append(LOG_INFO,
         fmt::format("kfd kfd: amdgpu: added device 1002:{:04x}", config_.device_id(gpu)));
  const std::string method = sku.since(Generation::kMi200) ? "BOCO" : "BACO";
  about(gpu, LOG_INFO,
        config_.runtime_pm() ? "Using " + method + " for runtime pm" : "Runtime PM not available");
  append(LOG_INFO,
         fmt::format("[drm] Initialized amdgpu 3.59.0 for {} on minor {}", address, *card));
  bad_pages(gpu);
}

void KernelLog::boot() const {
  append(LOG_INFO, "PCI: Using ACPI for IRQ routing");
  std::vector<int> devices = config_.devices();
  std::erase_if(devices, [this](int gpu) { return config_.was_never_on_bus(gpu); });
  for (const int gpu : devices) enumerate(gpu);
  if (config_.has(FaultKind::kNoDriver)) return;
  append(LOG_INFO, "[drm] amdgpu kernel modesetting enabled.");
  append(LOG_INFO, "amdgpu: Topology: Add CPU node");
  if (config_.has(FaultKind::kNoDevice)) return;
  for (const int gpu : devices) probe(gpu);
}

void KernelLog::page_fault(int gpu, unsigned pasid, uint64_t address, bool from_shader) const {
  about(gpu, LOG_ERR,
        fmt::format("[{}] no-retry page fault (src_id:0 ring:24 vmid:8 pasid:{})",
                    from_shader ? "gfxhub0" : "mmhub0", pasid));
  about(gpu, LOG_ERR,
        fmt::format(" for process {0:.15} pid {1} thread {0:.15} pid {1})",
                    program_invocation_short_name, getpid()));
  about(gpu, LOG_ERR,
        fmt::format("  in page starting at address 0x{:016x} from IH client {}", address,
                    from_shader ? "0x1b (UTCL2)" : "0x12 (VMC)"));
  about(gpu, LOG_ERR, "VM_L2_PROTECTION_FAULT_STATUS:0x00801031");
}

void KernelLog::oversubscribed(int gpu) const {
  about(gpu, LOG_WARNING, "Runlist is getting oversubscribed. Expect reduced ROCm performance.");
}

void KernelLog::out_of_sdma_queues(int gpu, bool for_xgmi) const {
  about(gpu, LOG_ERR, fmt::format("No more {}SDMA queue to allocate", for_xgmi ? "XGMI " : ""));
}

void KernelLog::reset(int gpu, unsigned count) const {
  about(gpu, LOG_INFO, "GPU reset begin!");
  about(gpu, LOG_INFO, config_.sku().since(Generation::kMi200) ? "MODE2 reset" : "BACO reset");
  about(gpu, LOG_INFO, "GPU reset succeeded, trying to resume");
  resume(gpu, true);
  about(gpu, LOG_INFO, fmt::format("GPU reset({}) succeeded!", count));
}

void KernelLog::resume(int gpu, bool succeeded) const {
  about(gpu, LOG_INFO, "PSP is resuming...");
  about(gpu, LOG_INFO, "SMU is resuming...");
  if (succeeded) return about(gpu, LOG_INFO, "SMU is resumed successfully!");
  about(gpu, LOG_ERR, "SMC is not ready");
  about(gpu, LOG_ERR, "resume of IP block <smu> failed -5");
  about(gpu, LOG_ERR, "amdgpu_device_ip_resume failed (-5).");
}

// The port above reports the loss. The driver meets it as it tries to stop the firmware.
void KernelLog::left_bus(int gpu) const {
  if (!config_.has(FaultKind::kVirtualFunction)) {
    for (const char* event : {"Link Down", "Card not present"}) {
      append(LOG_INFO,
             fmt::format("pcieport {}: pciehp: Slot({}): {}", config_.root_port(gpu).text(),
                         gpu / config_.partitions + 1, event));
    }
  }
  if (!config_.card(gpu)) return;
  about(gpu, LOG_INFO, "amdgpu: finishing device.");
  about(gpu, LOG_ERR, "device lost from bus!");
}

void KernelLog::firmware_timeout(int gpu) const {
  about(gpu, LOG_ERR,
        "SMU: I'm not done with your previous command: SMN_C2PMSG_66:0x00000012 "
        "SMN_C2PMSG_82:0x00000005");
  about(gpu, LOG_ERR, "Failed to export SMU metrics table!");
}

void KernelLog::thermal_throttling(int gpu) const {
  if (config_.sku().is(Generation::kMi300)) {
    about(gpu, LOG_WARNING, "WARN: GPU is throttled, expect performance decrease. SOC.");
  } else if (config_.sku().since(Generation::kMi100)) {
    about(gpu, LOG_WARNING,
          "WARN: GPU thermal throttling temperature reached, expect performance decrease. GPU.");
  }
}

void KernelLog::over_temperature(int gpu) const {
  about(gpu, LOG_EMERG, "ERROR: GPU over temperature range(SW CTF) detected!");
  about(gpu, LOG_EMERG, "ERROR: System is going to shutdown due to GPU SW CTF!");
}

void KernelLog::corrected_pcie_error(int gpu) const {
  const std::string address = config_.pci(gpu).text();
  append(LOG_INFO, fmt::format("pcieport {}: AER: Correctable error message received from {}",
                               config_.root_port(gpu).text(), address));
  for (const std::string& line :
       {std::string("PCIe Bus Error: severity=Correctable, type=Data Link Layer, (Receiver ID)"),
        fmt::format("  device [1002:{:04x}] error status/mask=00000040/00002000",
                    config_.device_id(gpu)),
        std::string("   [ 6] BadTLP")}) {
    append(LOG_WARNING, fmt::format("amdgpu {}: {}", address, line));
  }
}

void KernelLog::correctable_error(int gpu) const {
  about(gpu, LOG_INFO,
        "1 correctable hardware errors detected in umc block, no user action is needed.");
}

void KernelLog::uncorrectable_error(int gpu) const {
  about(gpu, LOG_INFO, "uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!");
  about(gpu, LOG_INFO, "1 uncorrectable hardware errors detected in umc block");
}

}  // namespace gpuqual::vnode
