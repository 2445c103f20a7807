// Separates a log line's message from what the kernel, dmesg and syslog put before it.
#pragma once

#include <optional>
#include <string_view>

#include "core/model/pci_address.hpp"

namespace gpuqual::diagnosis {

struct LogLine {
  std::optional<unsigned> priority;  // of a /dev/kmsg record, with its facility
  std::string_view text;             // the line without that record's header
  std::optional<PciAddress> gpu;     // from a leading "amdgpu 0000:03:00.0:"
  std::string_view message;          // the rest
  bool is_stamped = false;           // it began with a record's header, syslog's or a timestamp
};

// Matching costs by the byte, and preambles are half of a log. One that is not recognised merely
// stays in the message, so that every form of log reads the same.
LogLine split_line(std::string_view line);

// The GPU in a line of an SR-IOV host's driver: "gim error libgv: [0:85:0:0][PF]...".
std::optional<PciAddress> find_host_drivers_gpu(std::string_view line);

}  // namespace gpuqual::diagnosis
