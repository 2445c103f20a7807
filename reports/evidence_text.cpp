// The evidence of a hang or crash, as text.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "reports/formats.hpp"

namespace gpuqual {
namespace {

using Lines = std::vector<std::string>;

std::string evidence_section(const char* title, const std::optional<Lines>& lines) {
  if (!lines) return fmt::format("{}: unread\n", title);
  if (lines->empty()) return fmt::format("{}: none\n", title);
  return fmt::format("{}:\n  {}\n", title, join(*lines, "\n  "));
}

std::string sample_line(const Sample& sample) {
  std::string line = fmt::format("{:.2f} s, GPU {}:", sample.time, sample.gpu);
  for (const auto& [name, value] : sample.sensors) line += fmt::format(" {}={:g}", name, value);
  if (sample.sleep_state) line += fmt::format(" sleep={}", to_string(*sample.sleep_state));
  return line;
}

}  // namespace

std::string describe(const Evidence& evidence) {
  Lines threads;
  for (const ThreadState& thread : evidence.threads) {
    threads.push_back(fmt::format("{} {}: {}, waiting in {}", thread.id, thread.name, thread.state,
                                  thread.wait_channel));
  }
  std::optional<Lines> ras;
  if (evidence.ras_changes) {
    ras.emplace();
    for (const auto& [counter, change] : *evidence.ras_changes) {
      ras->push_back(fmt::format("{} {:+}", counter, change));
    }
  }
  Lines samples;
  for (const Sample& sample : evidence.telemetry) samples.push_back(sample_line(sample));

  return evidence_section("Threads", threads) +
         evidence_section("Last messages of the runtime", evidence.runtime_messages) +
         evidence_section("New kernel log lines", evidence.kernel_log) +
         evidence_section("RAS changes", ras) + evidence_section("Telemetry", samples);
}

}  // namespace gpuqual
