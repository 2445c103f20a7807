#include "runner/supervisor/output_log.hpp"

#include "core/base/text.hpp"

namespace gpuqual {

OutputLog::OutputLog(const std::filesystem::path& file) {
  // On a full disk the last lines are still kept, and the journal ends the run.
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  file_.open(file, std::ios::app | std::ios::ate);
}

void OutputLog::collect(LineStream& output,
                        const std::function<void(const std::string&)>& on_line) {
  constexpr size_t kMostBytesAtOnce = 1 << 20;
  constexpr std::streamoff kLargestFile = 64 << 20;
  constexpr size_t kLastLines = 30;

  const bool had_room = file_.tellp() < kLargestFile;
  for (size_t taken = 0; taken < kMostBytesAtOnce;) {
    const auto line = output.read_line();
    if (!line) break;
    taken += line->size() + 1;
    if (had_room) file_ << *line << '\n';
    last_lines_.emplace_back(whole_characters(*line, kLongestLastLine));
    if (last_lines_.size() > kLastLines) last_lines_.pop_front();
    if (on_line) on_line(*line);
  }
  if (had_room && file_.tellp() >= kLargestFile) file_ << "gpuqual: this log is full\n";
  file_.flush();
}

}  // namespace gpuqual
