// The report formats. Each writer has a file of its own.
#pragma once

#include <filesystem>
#include <ostream>

#include "core/judge/run.hpp"
#include "core/judge/site/derivation.hpp"

namespace gpuqual {

class ReportSource;

void write_json(const Run& run, std::ostream& out);
void write_junit(const Run& run, std::ostream& out);
void write_summary(const Run& run, std::ostream& out);
// The end of the summary: the verdict in one line, after the notice of a rehearsal.
void write_verdict(const Run& run, std::ostream& out);
void write_json_schema(const Run& run, std::ostream& out);

// These need the samples too, which a Run does not keep.
void write_html(const ReportSource& source, std::ostream& out);
void write_csv(const ReportSource& source, std::ostream& out);
void write_prometheus(const ReportSource& source, std::ostream& out);
void write_ocp(const ReportSource& source, std::ostream& out);

// "37 rounds in 3.4 h, of 24 h planned; resumed 1 time". Empty for a plain run of one round.
std::string progress_text(const Run& run);

// The lines of an Evidence, for the formats that people read.
std::string describe(const Evidence& evidence);

struct Format {
  const char* name;
  const char* file_name;
  void (*write)(const ReportSource&, std::ostream&);
};

std::vector<std::string> format_names();

// Throws, with the choices, if there is no such format.
const Format& find_format(const std::string& name);

// Throws if writing the reports would replace a file in `folder`.
void require_no_reports_in(const std::filesystem::path& folder);

// Writes every format into `folder`. One that cannot be written does not keep the others from it.
void write_reports(const ReportSource& source, const std::filesystem::path& folder);
// Of the run whose events.jsonl is in `folder`.
void write_reports(const Run& run, const std::filesystem::path& folder);

// A baseline as TOML that people can read and edit.
std::string baseline_text(const Derivation& derivation, const std::vector<RunDigest>& runs);

}  // namespace gpuqual
