#include "runner/watch/process_stat.hpp"

#include <array>
#include <cstdlib>

#include "core/base/files.hpp"

namespace gpuqual::watch {

std::optional<ProcessStat> read_process_stat(const std::filesystem::path& folder) {
  // 1234 (name, which may hold brackets) S 1200 1234 ...
  const std::string text = read_text(folder / "stat").value_or("");
  const size_t name_begin = text.find('(') + 1;
  const size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos || name_end + 3 > text.size()) return std::nullopt;
  std::array<int64_t, 53> field{};  // numbered as in proc(5)
  const char* rest = text.c_str() + name_end + 3;
  for (size_t number = 4; number < field.size(); ++number) {
    char* end = nullptr;
    field[number] = std::strtoll(rest, &end, 10);
    rest = end;
  }
  return ProcessStat{.name = text.substr(name_begin, name_end - name_begin),
                     .state = text[name_end + 2],
                     .parent = static_cast<int>(field[4]),
                     .group = static_cast<int>(field[5]),
                     .page_faults = field[10] + field[12],
                     .cpu_ticks = field[14] + field[15],
                     .threads = field[20],
                     .started = field[22],
                     .wait_status = static_cast<int>(field[52])};
}

}  // namespace gpuqual::watch
