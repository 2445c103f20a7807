// A test's figures: from its GoogleTest properties and its output, held to the site's limits.
#pragma once

#include <memory>

#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"
#include "runner/user_tests/gtest_report.hpp"

namespace re2 {
class RE2;
}

namespace gpuqual {

// "1333 GB/s", "2.5e3", "87%". None for any other text.
std::optional<Measurement> parse_figure(const std::string& name, const std::string& text);

// The figures of one run of one test.
class TestFigures {
 public:
  // `site` must outlive this.
  TestFigures(const Site& site, const std::string& test);

  // If a pattern matches several lines, the last one counts.
  void take_line(const std::string& line);
  // A property that is no number becomes a note.
  void take_properties(const std::vector<GtestCase>& cases, Result& result);

  // Adds the figures to `result`. One that a limit names, and that is missing, blocks a pass.
  void judge(const Gpu& gpu, Result& result) const;

 private:
  void keep(Measurement figure);
  void complete(Measurement& figure, const Gpu& gpu, const Case& which) const;
  void require_named_figures(const Gpu& gpu, Result& result) const;

  const Site& site_;
  std::vector<std::pair<const FigureRule*, std::shared_ptr<re2::RE2>>> rules_;
  std::vector<Measurement> figures_;
};

// A limit for a whole suite or a glob needs no figure from each test, but from one at least. This
// is the result that blocks the run if some limit got none. `checks` are those that are not tests.
std::optional<Result> limits_without_figures(const Site& site, const Run& run,
                                             const std::vector<CheckSpec>& checks);

}  // namespace gpuqual
