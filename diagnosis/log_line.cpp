// Separates a log line's message from what the kernel, dmesg and syslog put before it.
#include "diagnosis/log_line.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

namespace gpuqual::diagnosis {
namespace {

void trim_spaces(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  line = line.substr(0, line.find_last_not_of(' ') + 1);
}

// "3,1204,5140900,-;"
std::optional<unsigned> take_record_header(std::string_view& line) {
  unsigned priority = 0;
  const char* const end = line.data() + line.size();
  const auto [next, error] = std::from_chars(line.data(), end, priority);
  if (error != std::errc() || next == end || *next != ',') return std::nullopt;
  const char* last = std::find_if(next, end, [](char c) { return c == ';' || c == ' '; });
  if (last == end || *last != ';') return std::nullopt;
  line.remove_prefix(last + 1 - line.data());
  return priority;
}

// "Mar 20 14:43:37 node32 kernel: "
void skip_syslog_header(std::string_view& line) {
  constexpr std::string_view kTag = "kernel: ";
  const size_t tag = line.substr(0, 64).find(kTag);
  const size_t colon = line.find(':');
  const bool after_time = tag != line.npos && colon + 3 < tag && line[colon + 3] == ':';
  if (after_time) line.remove_prefix(tag + kTag.size());
}

// "[ 5140.900127] " or "[Mon Mar 10 11:52:15 2025] "
void skip_timestamp(std::string_view& line) {
  if (!line.starts_with('[')) return;
  const size_t end = line.substr(0, 32).find("] ");
  if (end != line.npos && line[end - 1] >= '0' && line[end - 1] <= '9') line.remove_prefix(end + 2);
}

// "amdgpu 0000:03:00.0: amdgpu", up to the last colon.
std::optional<PciAddress> take_gpu(std::string_view& line) {
  constexpr std::string_view kDriver = "amdgpu ";
  constexpr std::string_view kAgain = ": amdgpu:";
  constexpr size_t kEnd = kDriver.size() + std::string_view("0000:03:00.0").size();
  if (!line.starts_with(kDriver) || line.size() <= kEnd || line[kEnd] != ':') return std::nullopt;
  const auto gpu = parse_pci_address(line.substr(kDriver.size()), 0);
  if (gpu)
    line.remove_prefix(kEnd + (line.substr(kEnd).starts_with(kAgain) ? kAgain.size() - 1 : 0));
  return gpu;
}

}  // namespace

LogLine split_line(std::string_view line) {
  LogLine parts;
  trim_spaces(line);
  parts.priority = take_record_header(line);
  parts.text = line;
  skip_syslog_header(line);
  skip_timestamp(line);
  parts.is_stamped = parts.priority || line.size() < parts.text.size();
  parts.gpu = take_gpu(line);
  parts.message = line;
  return parts;
}

std::optional<PciAddress> find_host_drivers_gpu(std::string_view line) {
  static const RE2 kAddress(R"(\[(\w{1,4}):(\w{1,2}):(\w{1,2}):([0-7])\])", RE2::Latin1);
  uint32_t domain = 0;
  uint16_t bus = 0;
  uint16_t device = 0;
  uint16_t function = 0;
  if (!RE2::PartialMatch({line.data(), line.size()}, kAddress, RE2::Hex(&domain), RE2::Hex(&bus),
                         RE2::Hex(&device), RE2::Hex(&function))) {
    return std::nullopt;
  }
  return PciAddress{domain, static_cast<uint8_t>(bus), static_cast<uint8_t>(device),
                    static_cast<uint8_t>(function)};
}

}  // namespace gpuqual::diagnosis
