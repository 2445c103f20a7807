// Turns kernel log lines and a runtime's messages into findings, in constant memory.
#include "diagnosis/log_scanner.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/base/console_marks.hpp"
#include "core/base/text.hpp"
#include "diagnosis/call_traces.hpp"
#include "diagnosis/doubts.hpp"
#include "diagnosis/line_matcher.hpp"
#include "diagnosis/sightings.hpp"
#include "diagnosis/wrapped_lines.hpp"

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

void fit_advice_to_log(std::vector<Finding>& findings, Clues seen) {
  const bool lacks_xnack =
      std::ranges::count(findings, kind::kXnackRefused.name, &Finding::kind) > 0;
  for (Finding& finding : findings) {
    if (finding.kind == kind::kPageFault && lacks_xnack) {
      finding.advice =
          "Run the program with HSA_XNACK=1 first: without XNACK, its use of ordinary "
          "host memory faults.";
    }
    const bool stays_off = finding.kind == kind::kResumeFailed || finding.kind == kind::kDeviceLost;
    if (stays_off && seen.has(Clue::kRuntimePm)) {
      finding.advice +=
          " If it follows idle time, booting with `amdgpu.runpm=0` is a reported "
          "workaround, not a proven cure.";
    }
  }
}

}  // namespace

class LineScanner {
 public:
  explicit LineScanner(const LogScannerOptions& options)
      : report_unknown_errors_(options.report_unknown_errors), matcher_(options.is_pasted) {
    if (options.is_pasted) wrapped_.emplace();
    for (const std::string& gpu : options.gpus) {
      const auto address = find_pci_address(gpu);
      if (!address) throw std::invalid_argument("'" + gpu + "' is not a PCI address");
      topology_.add_gpu(*address);
    }
    for (const LogPattern& pattern : log_patterns()) {
      const bool warns = pattern.is_passing_state && options.passing_states_only_warn;
      severities_.push_back(warns ? Severity::kWarn
                                  : pattern.severity.value_or(pattern.kind.severity));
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

  std::vector<Finding> findings() const {
    Sightings sightings = sightings_;
    if (const auto unfinished = call_traces_.unfinished()) sightings.add(*unfinished, topology_);
    std::vector<Finding> findings = sightings.findings(topology_, seen_);
    if (wrapped_) fit_advice_to_log(findings, seen_);
    return findings;
  }

  std::optional<std::string> why_no_answer() const {
    return doubts_.why_no_answer(call_traces_.header_without_frames());
  }

 private:
  void scan(std::string_view whole_line) {
    const LogLine parts = split_line(whole_line);
    if (parts.text.empty()) return;
    ++line_number_;
    const bool matches = matcher_.match(parts);
    seen_.add(matcher_.clues());
    if (wrapped_) doubts_.add(parts, matcher_);
    if (const auto ended = call_traces_.add(parts.text, line_number_, matcher_.clues())) {
      sightings_.add(*ended, topology_);
    }
    if (matches) scan_matched(parts);
    if (!wrapped_ || !wrapped_->add(whole_line, parts, line_number_)) return;
    for (const WrappedLines::Joined& joined : wrapped_->joined()) scan_joined(joined);
  }

  std::optional<PciAddress> address_in(const LogLine& parts) const {
    if (parts.gpu) return parts.gpu;
    if (matcher_.has(Clue::kHostDriver)) return find_host_drivers_gpu(parts.message);
    return find_pci_address(parts.message);
  }

  void scan_matched(const LogLine& parts) {
    const auto address = address_in(parts);
    learn(parts.text, address);
    const auto gpu = if_gpu(address);
    if (gpu && matcher_.has(Clue::kIncident)) sightings_.add_incident(*gpu, line_number_);
    for (const LogPattern* pattern : matcher_.patterns()) record(*pattern, parts.text, address);
    if (report_unknown_errors_ && is_unknown_error(parts)) {
      sightings_.add({kUnknownError, kUnknownError.kind.severity, gpu, line_number_, parts.text},
                     topology_);
    }
  }

  // Adds only the kinds that none of the pieces gave alone.
  void scan_joined(const WrappedLines::Joined& joined) {
    const LogLine parts = split_line(joined.text);
    matcher_.match(parts);
    if (matcher_.patterns().empty()) return;
    const auto address = address_in(parts);
    for (const LogPattern* pattern : matcher_.patterns()) {
      if (last_sightings_[&pattern->kind] >= wrapped_->first_line_number()) continue;
      if (!wrapped_->is_stamped()) {
        // These may well be two entries, and one must not lend the other its driver or address.
        const auto [start, end] = match_span(*pattern, joined.text);
        if (start >= joined.joint || end <= joined.joint) continue;
      }
      if (const auto gpu = if_gpu(address); gpu && matcher_.has(Clue::kIncident)) {
        sightings_.add_incident(*gpu, line_number_);
      }
      record(*pattern, parts.text, address);
    }
  }

  void record(const LogPattern& pattern, std::string_view line, std::optional<PciAddress> address) {
    if (pattern.needs == Needs::kGpuAddress) {
      const std::optional<PciAddress> device = device_meant(pattern, line, address);
      if (!device) return;
      record_for_device(pattern, line, *device);
    } else {
      sightings_.add({pattern, severity_of(pattern), if_gpu(address), line_number_, line},
                     topology_);
    }
    if (wrapped_) last_sightings_[&pattern.kind] = line_number_;
  }

  std::optional<PciAddress> if_gpu(std::optional<PciAddress> address) const {
    return address && topology_.is_gpu(*address) ? address : std::nullopt;
  }

  bool is_unknown_error(const LogLine& line) const {
    return line.priority && *line.priority <= kKernelErrorPriority && matcher_.has(Clue::kDriver) &&
           !matcher_.has(Clue::kHarmless) && matcher_.patterns().empty();
  }

  void learn(std::string_view line, std::optional<PciAddress> address) {
    if (address) {
      if (matcher_.clues().has_any({Clue::kGpu, Clue::kHostDriver})) topology_.add_gpu(*address);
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

  void record_for_device(const LogPattern& pattern, std::string_view line, PciAddress device) {
    const Severity severity =
        line_number_ <= uncorrected_until_ ? Severity::kFail : severity_of(pattern);
    uncorrected_until_ = 0;
    last_device_ = device;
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
  std::optional<WrappedLines> wrapped_;
  std::map<const FindingKind*, uint64_t> last_sightings_;  // their line numbers
  CallTraces call_traces_;
  Doubts doubts_;
  Clues seen_;  // in any line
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

std::optional<std::string> LogScanner::why_no_answer() const { return scanner_->why_no_answer(); }

}  // namespace gpuqual
