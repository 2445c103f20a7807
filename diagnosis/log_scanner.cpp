// Turns kernel log lines and a runtime's messages into findings, in constant memory.
#include "diagnosis/log_scanner.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/base/console_marks.hpp"
#include "diagnosis/line_matcher.hpp"
#include "diagnosis/sightings.hpp"

namespace gpuqual {
namespace diagnosis {
namespace {

constexpr unsigned kKernelErrorPriority = 3;  // LOG_ERR; what programs write has a facility added
constexpr LogPattern kUnknownError = {kind::kDriverError, Needs::kDriver};

template <class Visit>
void for_each_part(std::string_view text, char separator, Visit visit) {
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) visit(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

// The device that a line about any PCI device means.
std::optional<PciAddress> device_meant(const LogPattern& pattern, std::string_view line,
                                       std::optional<PciAddress> first_address) {
  if (pattern.address_after.empty()) return first_address;
  const size_t at = line.find(pattern.address_after);
  if (at == line.npos) return std::nullopt;
  return parse_pci_address(line.substr(at + pattern.address_after.size()),
                           first_address ? first_address->domain : 0);
}

}  // namespace

class LineScanner {
 public:
  explicit LineScanner(const LogScannerOptions& options)
      : report_unknown_errors_(options.report_unknown_errors) {
    for (const std::string& gpu : options.gpus) {
      const auto address = find_pci_address(gpu);
      if (!address) throw std::invalid_argument("'" + gpu + "' is not a PCI address");
      topology_.add_gpu(*address);
    }
    for (const LogPattern& pattern : log_patterns()) {
      severities_.push_back(pattern.severity.value_or(pattern.kind.severity));
    }
  }

  void feed_line(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (is_plain(line)) return scan(line);
    for_each_part(line, '\r', [&](std::string_view part) {
      strip_decoration(part, plain_);
      scan(plain_);
    });
  }

  std::vector<Finding> findings() const { return sightings_.findings(topology_); }

 private:
  void scan(std::string_view whole_line) {
    const LogLine parts = split_line(whole_line);
    const std::string_view line = parts.text;
    if (line.empty()) return;
    ++line_number_;
    if (!matcher_.match(parts)) return;

    const auto address = parts.gpu ? parts.gpu : find_pci_address(parts.message);
    learn(line, address);
    const auto gpu = address && topology_.is_gpu(*address) ? address : std::nullopt;
    if (gpu && matcher_.has(Clue::kIncident)) sightings_.add_incident(*gpu, line_number_);
    for (const LogPattern* pattern : matcher_.patterns()) {
      if (pattern->needs == Needs::kGpuAddress) {
        record_for_device(*pattern, line, device_meant(*pattern, line, address));
      } else {
        sightings_.add({*pattern, severity_of(*pattern), gpu, line_number_, line}, topology_);
      }
    }
    if (report_unknown_errors_ && is_unknown_error(parts)) {
      sightings_.add({kUnknownError, kUnknownError.kind.severity, gpu, line_number_, line},
                     topology_);
    }
  }

  bool is_unknown_error(const LogLine& line) const {
    return line.priority && *line.priority <= kKernelErrorPriority && matcher_.has(Clue::kDriver) &&
           !matcher_.has(Clue::kHarmless) && matcher_.patterns().empty();
  }

  void learn(std::string_view line, std::optional<PciAddress> address) {
    if (address) {
      if (matcher_.has(Clue::kGpu)) topology_.add_gpu(*address);
      if (matcher_.has(Clue::kGpuBridge)) topology_.add_gpu_bridge(*address);
      if (matcher_.has(Clue::kBridgeBuses)) topology_.add_bridge(*address, line);
    }
    // A firmware error record gives severity, address and vendor on lines of their own.
    if (matcher_.has(Clue::kRecordUncorrected)) uncorrected_until_ = near_end();
    if (line_number_ <= last_device_until_) {
      if (matcher_.has(Clue::kRecordOfGpu)) topology_.add_gpu(last_device_);
      if (matcher_.has(Clue::kRecordOfGpuBridge)) topology_.add_gpu_bridge(last_device_);
    }
  }

  void record_for_device(const LogPattern& pattern, std::string_view line,
                         std::optional<PciAddress> device) {
    if (!device) return;
    const Severity severity =
        line_number_ <= uncorrected_until_ ? Severity::kFail : severity_of(pattern);
    uncorrected_until_ = 0;
    last_device_ = *device;
    last_device_until_ = near_end();
    sightings_.add({pattern, severity, device, line_number_, line}, topology_);
  }

  Severity severity_of(const LogPattern& pattern) const {
    return severities_[&pattern - log_patterns().data()];
  }
  uint64_t near_end() const { return line_number_ + Sightings::kNearby; }

  bool report_unknown_errors_;
  std::vector<Severity> severities_;  // of each pattern
  LineMatcher matcher_;
  PciTopology topology_;
  Sightings sightings_;
  std::string plain_;
  uint64_t line_number_ = 0;
  PciAddress last_device_;
  uint64_t last_device_until_ = 0;
  uint64_t uncorrected_until_ = 0;
};

}  // namespace diagnosis

LogScanner::LogScanner(const LogScannerOptions& options)
    : scanner_(std::make_unique<diagnosis::LineScanner>(options)) {}
LogScanner::LogScanner(LogScanner&&) noexcept = default;
LogScanner& LogScanner::operator=(LogScanner&&) noexcept = default;
LogScanner::~LogScanner() = default;

void LogScanner::feed(std::string_view lines) {
  diagnosis::for_each_part(lines, '\n', [&](std::string_view line) { scanner_->feed_line(line); });
}

std::vector<Finding> LogScanner::findings() const { return scanner_->findings(); }

}  // namespace gpuqual
