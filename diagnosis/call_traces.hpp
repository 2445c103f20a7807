// Follows the kernel's reports of stuck tasks, crashes and warnings. Their first line seldom names
// the driver; the frames after it do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "diagnosis/sightings.hpp"

namespace gpuqual::diagnosis {

class CallTraces {
 public:
  // Gives the report that this line ends, if it is about amdgpu. Valid until the next call.
  std::optional<Sighting> add(std::string_view line, uint64_t line_number, Clues clues) {
    if (!open_ && !clues.has_any(kHeaders)) return std::nullopt;
    return follow(line, line_number, clues);
  }

  // The report in progress, as far as it has come.
  std::optional<Sighting> unfinished() const;

  // The first line of a report that stops before its frames, and so could be any driver's.
  std::optional<std::string> header_without_frames() const;

 private:
  static constexpr Clues kHeaders = {Clue::kStuckTask, Clue::kOops, Clue::kKernelWarning};

  struct Report {
    Clues header;
    uint64_t first_line = 0;
    std::string evidence;  // the header, and then the first frame in the driver
    bool has_frames = false;
    bool is_in_driver = false;
    bool is_in_reset = false;
  };

  std::optional<Sighting> follow(std::string_view line, uint64_t line_number, Clues clues);
  static std::optional<Sighting> sighting_of(const Report& report);

  std::optional<Report> open_;
  Report ended_;
  std::optional<std::string> frameless_header_;
};

}  // namespace gpuqual::diagnosis
