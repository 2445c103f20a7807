#include "reports/formats.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/files.hpp"
#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/digest.hpp"
#include "reports/timeline.hpp"

namespace gpuqual {
namespace {

template <void (*Write)(const Run&, std::ostream&)>
void from_run_alone(const ReportSource& source, std::ostream& out) {
  Write(source.run, out);
}

// The largest last, in case the disk fills.
constexpr std::array kFormats = {
    Format{"text", "summary.txt", from_run_alone<write_summary>},
    Format{"json", "report.json", from_run_alone<write_json>},
    Format{"junit", "junit.xml", from_run_alone<write_junit>},
    Format{"schema", "report.schema.json", from_run_alone<write_json_schema>},
    Format{"html", "report.html", write_html},
    Format{"prometheus", "gpuqual.prom", write_prometheus},
    Format{"ocp", "ocp.jsonl", write_ocp},
    Format{"csv", "telemetry.csv", write_csv},
};

}  // namespace

std::vector<std::string> format_names() { return texts_of(kFormats, &Format::name); }

const Format& find_format(const std::string& name) {
  return kFormats.at(index_of_name("format", name, format_names()));
}

void require_no_reports_in(const std::filesystem::path& folder) {
  for (const Format& format : kFormats) {
    std::error_code unreadable;
    if (!exists(folder / format.file_name, unreadable)) continue;
    throw std::runtime_error(fmt::format("{} already holds a run, or its {}; choose another folder",
                                         folder.string(), format.file_name));
  }
}

void write_reports(const ReportSource& source, const std::filesystem::path& folder) {
  std::exception_ptr first_error;
  for (const Format& format : kFormats) {
    try {
      write_whole(folder / format.file_name, [&](std::ostream& out) { format.write(source, out); });
    } catch (const std::exception&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (first_error) std::rethrow_exception(first_error);
  write_digest_file(source.run, folder);
}

void write_reports(const Run& run, const std::filesystem::path& folder) {
  write_reports(ReportSource(run, replay_of(folder)), folder);
}

}  // namespace gpuqual
