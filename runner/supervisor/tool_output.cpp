#include "runner/supervisor/tool_output.hpp"

#include <algorithm>
#include <system_error>

#include "core/base/text.hpp"

namespace gpuqual {

std::optional<ToolOutput> run_tool(const std::vector<std::string>& command, Seconds patience,
                                   const Environment& environment) try {
  constexpr size_t kMostBytes = 4 << 20;
  Child tool(command, environment);
  const Clock::time_point began = Clock::now();
  ToolOutput output;
  while (!tool.output().ended() && since(began) < patience) {
    const std::optional<std::string> line = tool.output().read_line(100ms);
    if (line && output.text.size() < kMostBytes) output.text += printable(*line) + '\n';
  }
  output.exit = tool.wait(std::max<Seconds>(patience - since(began), 0s));
  return output;
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace gpuqual
