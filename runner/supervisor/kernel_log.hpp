// Follows the kernel log from the start of a run, and turns new GPU errors into findings.
#pragma once

#include <deque>
#include <memory>

#include "core/model/inventory.hpp"
#include "runner/supervisor/kernel_log_file.hpp"
#include "runner/supervisor/recorder.hpp"

namespace gpuqual {

class KernelLog {
 public:
  // Reports `log-unread` if the log cannot be opened.
  KernelLog(const Inventory& node, const std::vector<Gpu>& tested, Recorder& recorder,
            const std::string& path = kKernelLogPath);

  // Reads what is new. Never blocks.
  void advance();

  // For kinds that a check provokes on purpose. The driver logs some of them late, so a suppression
  // lasts a little longer than its holder. No address means every GPU.
  using Suppression = std::shared_ptr<const void>;
  [[nodiscard]] Suppression suppress(const std::optional<std::string>& pci,
                                     const std::vector<std::string>& kinds);

  // Times are the recorder's. The lines are none if the log is unread.
  std::optional<std::vector<std::string>> lines_since(double time) const;
  std::optional<Finding> worst_since(double time, const std::optional<std::string>& pci) const;

 private:
  struct Suppressed {
    std::optional<std::string> pci;
    std::vector<std::string> kinds;
    std::weak_ptr<const void> holder;
    Clock::time_point last_held = Clock::now();
  };

  // By kind, address and severity: a corrected error must not hide a fatal one of its kind.
  using Sort = std::tuple<std::string, std::optional<std::string>, Severity>;

  bool concerns_run(const Finding& finding) const;

  Recorder& recorder_;
  KernelLogFile file_;
  std::vector<std::string> all_gpus_;
  std::vector<std::string> untested_gpus_;
  std::vector<Suppressed> suppressions_;
  std::deque<std::pair<double, std::string>> lines_;
  std::map<Sort, std::pair<double, Finding>> latest_;
};

}  // namespace gpuqual
