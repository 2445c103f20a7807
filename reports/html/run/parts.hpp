// The parts of report.html, and what they share.
#pragma once

#include "core/base/text.hpp"
#include "core/judge/outcomes.hpp"
#include "reports/html/page.hpp"
#include "reports/timeline.hpp"

namespace gpuqual::html {

// Each is empty if the run has nothing to show there.
Html findings_part(const Run& run);
Html failures_part(const Run& run, const CaseTable& cases);
Html tests_part(const Run& run, const CaseTable& cases);
Html matrix_part(const Run& run, const CaseTable& cases);
Html coverage_part(const Run& run);
Html measurements_part(const Run& run, const std::vector<Measured>& figures);
Html links_part(const Run& run, const std::vector<Measured>& figures);
Html timeline_part(const Run& run, const Timeline& timeline, size_t room_kilobytes);
Html sign_off_part(const Run& run);
Html node_part(const Run& run);

// Tables with a column for each GPU go on below after this many.
constexpr size_t kGpusAcross = 16;

// Rows or panels up to a size, so that no run makes a page too large to open. Add the worst first.
class SizeCappedRows {
 public:
  explicit SizeCappedRows(size_t kilobytes) : bytes_(1000 * kilobytes) {}

  template <class Make>
  void add(const Make& make) {
    if (items_.markup().size() < bytes_) {
      items_ += make();
    } else {
      ++left_out_;
    }
  }

  const Html& items() const { return items_; }
  // Says how many were left out and which file has them; empty if none was.
  Html rest(std::string_view noun, std::string_view file = "report.json") const;

 private:
  size_t bytes_;
  size_t left_out_ = 0;
  Html items_;
};

// "4.2 s", "12:05", "23:59:01"
std::string clock_text(double seconds);
// "4.2 s", "12 min 5 s", "23 h 59 min"
std::string duration_text(double seconds);

Html explanation(const Html& content);
Html folded(const Html& summary, const Html& content);
Html command_line(std::string_view command);
// Where the details of a case that went wrong are.
std::string failure_id(const CaseRounds& entry);

// Drawn in `width` by `height` units, and shrinks with the page.
Html drawing(double width, double height, std::string_view description, const Html& shapes);
Html stroked(std::string_view path, const char* colour, double width = 1);
Html caption(double x, double y, const char* anchor, const char* colour, std::string_view text);

}  // namespace gpuqual::html
