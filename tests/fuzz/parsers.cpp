#include "tests/fuzz/parsers.hpp"

#include <cmath>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/base/text_file.hpp"
#include "core/judge/compare/digest.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/finding.hpp"
#include "core/model/run_options.hpp"
#include "diagnosis/diagnose.hpp"
#include "diagnosis/log_scanner.hpp"
#include "reports/compare/writers.hpp"
#include "reports/formats.hpp"
#include "reports/timeline.hpp"
#include "runner/supervisor/setup.hpp"
#include "tests/fuzz/promises.hpp"
#include "tests/fuzz/system_text.hpp"

namespace gpuqual::test {
namespace {

const std::string kTests = GPUQUAL_SOURCE_DIR "/tests/";

bool feed_diagnose(const std::string& bytes) {
  const std::string file = stored("input", bytes);
  std::ostringstream json;
  const auto status = unless_refused([&] { return diagnose(file, true, json); });
  must(status || json.str().empty(), "a refusal prints nothing");
  if (!status) return false;
  must(Json::parse(json.str()).at("findings").empty() == (status != 1), "exit 1 means findings");
  std::ostringstream text;
  must(diagnose(file, false, text) == status, "text and JSON agree");
  must(printable(text.str()) == text.str(), "the text is printable");
  return true;
}

bool feed_scanner(const std::string& bytes) {
  const LogScannerOptions options{{"0000:03:00.0"}, /*report_unknown_errors=*/true};
  LogScanner at_once(options);
  at_once.feed(bytes);
  LogScanner by_line(options);
  for (const std::string& line : split(bytes, "\r\n")) by_line.feed(line + "\r\n");
  must(dump(at_once.findings()) == dump(by_line.findings()), "line ends and pieces do not matter");
  for (const Finding& finding : at_once.findings()) {
    must(find_kind(finding.kind) != nullptr, "a finding has a known kind");
    must(printable(finding.message) == finding.message, "evidence is printable");
  }
  return true;
}

void write_every_format(const ReportSource& source) {
  for (const std::string& name : format_names()) {
    std::ostringstream out;
    find_format(name).write(source, out);
    const std::string text = out.str();
    if (name == "json") must(Json::accept(text), "report.json is JSON");
    if (name == "text" || name == "junit") must(printable(text) == text, "a report is printable");
  }
}

// Holds the folder against a good run, as before and after, and as a fleet.
void compare_with_sample(const std::string& folder) {
  static const std::filesystem::path kGood = [] {
    auto good = std::filesystem::path(stored("good/events.jsonl", sample_journal())).parent_path();
    write_digest_file(read_run(good), good);
    return good;
  }();
  const auto runs = unless_refused([&] { return read_digests({kGood, workplace() / folder}); });
  if (!runs) return;
  for (const bool as_fleet : {false, true}) {
    std::ostringstream out;
    if (as_fleet) {
      write_comparison_json(compare_fleet(*runs), out);
    } else {
      write_comparison_text(compare_before_and_after(std::span(*runs).first<2>()), out);
    }
    must(as_fleet ? Json::accept(out.str()) : printable(out.str()) == out.str(),
         "a comparison is well formed");
  }
}

bool feed_journal(const std::string& bytes) {
  stored("run/events.jsonl", bytes);
  const Replay replay = replay_of(workplace() / "run");
  const auto run = unless_refused([&] { return run_from(replay); });
  if (!run) return false;
  must(run->finished() || run->verdict() != Verdict::kPass, "an unfinished run is no pass");
  write_every_format(ReportSource(*run, replay));
  compare_with_sample("run");
  return true;
}

// Made once, since a digest carries the stamp of its journal.
Samples digest_samples() {
  static const std::string kDigest = [] {
    stored("digested/events.jsonl", sample_journal());
    write_digest_file(read_run(workplace() / "digested"), workplace() / "digested");
    return workplace().read("digested/digest.json");
  }();
  return {kDigest};
}

bool feed_digest(const std::string& bytes) {
  digest_samples();
  stored("digested/digest.json", bytes);
  if (!read_digest_file(workplace() / "digested")) return false;
  compare_with_sample("digested");
  return true;
}

bool feed_filter(const std::string& text) {
  static const std::vector<CheckSpec> kChecks = {
      {.name = "Copy.Pinned"}, {.name = "Copy.Pageable"}, {.name = "Bandwidth.Dot"}};
  const size_t selected = select_checks(kChecks, Level::kStandard, text).size();
  must(select_checks(kChecks, Level::kStandard, upper_case(text)).size() == selected ||
           text.find('[') != std::string::npos,
       "letter case does not matter to a filter");
  must(select_checks(kChecks, Level::kStandard, text + ",-*").empty(), "-* excludes all");
  return selected > 0;
}

bool feed_options(const std::string& text) {
  const auto parsed = [&](auto parse) {
    return unless_refused<std::invalid_argument>([&] { return parse(text); });
  };
  const auto time = parsed(parse_duration);
  must(!time || (std::isfinite(time->count()) && *time >= 0s), "a time is a time");
  const auto gpus = parsed(parse_gpu_list);
  must(!gpus || parse_gpu_list(join(*gpus, ",")) == gpus, "a list of GPUs can be given again");
  const auto seed = parsed(parse_seed);
  must(!seed || parse_seed(std::to_string(*seed)) == seed, "a seed can be given again");
  const auto node =
      parsed([](const std::string& name) { return NodeName::parse(name, built_in_profiles()); });
  must(!node || node->mismatch({}), "a node has GPUs");
  const bool is_word = parsed(parse_xnack) || parsed(parse_level);
  return feed_filter(text) || time || seed || node || is_word;
}

template <class File>
bool feed_site_file(const std::string& bytes) {
  const std::string path = stored("site.toml", bytes);
  try {
    File::parse(read_text_file(path));
    return true;
  } catch (const std::runtime_error& refusal) {
    must(std::string_view(refusal.what()).starts_with(path), "a refusal names the file");
    return false;
  }
}

Samples log_samples() {
  Samples logs;
  for (const auto& entry : std::filesystem::directory_iterator(kTests + "diagnosis/logs")) {
    if (entry.path().extension() == ".txt") logs.push_back(bytes_of(entry.path()));
  }
  std::sort(logs.begin(), logs.end());
  logs.emplace_back("3,1204,5140900,-;amdgpu 0000:03:00.0: amdgpu: GPU reset begin!\n DEVICE=x\n");
  return logs;
}

Samples trace_samples() {
  return {R"({"traceEvents": [
{"ph": "X", "cat": "kernel", "name": "add\u00e9\n", "pid": 2, "tid": 0, "ts": 100.5, "dur": 10},
{"ph": "X", "cat": "Kernel", "name": "mul", "pid": 2, "tid": 0, "ts": "1.1e2", "dur": 4.25},
{"ph": "X", "cat": "gpu_memcpy", "name": "copy", "pid": 2, "tid": "stream 1", "ts": 900, "dur": -1},
{"ph": "X", "cat": "kernel", "name": "dot", "pid": 2, "tid": 0, "ts": 1700000000000000.125,
 "dur": 7, "args": {"grid": [1, 2, 3], "ok": true}}]})"};
}

Samples option_samples() {
  return {"1h30m",
          "1.5s",
          "200ms",
          "0,2-3,0000:c3:00.0",
          "4xMI250",
          "18446744073709551615",
          "both",
          "soak",
          "Copy,Bandwidth.*,-*.Dot"};
}

}  // namespace

std::string bytes_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string sample_journal() { return bytes_of(kTests + "fuzz/events.jsonl"); }

const std::vector<Parser>& parsers() {
  static const std::vector<Parser> kParsers = {
      {"log", feed_diagnose, log_samples},
      {"scanner", feed_scanner, log_samples},
      {"trace", feed_diagnose, trace_samples},
      {"journal", feed_journal, [] { return Samples{sample_journal()}; }},
      {"digest", feed_digest, digest_samples},
      {"options", feed_options, option_samples},
      {"config", feed_site_file<Config>,
       [] { return Samples{bytes_of(kTests + "system/release-1/site/config.toml")}; }},
      {"baseline", feed_site_file<Baseline>,
       [] { return Samples{bytes_of(kTests + "system/release-1/site/baseline.toml")}; }},
      {"sysfs", feed_sysfs, sysfs_samples},
      {"metrics", feed_metrics, metrics_samples},
      {"words", feed_words, word_samples},
      {"record", feed_power_record, power_record_samples},
      {"memory", feed_node_memory, node_memory_samples}};
  return kParsers;
}

const Parser& parser_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Parser& parser : parsers()) {
    if (parser.name == name) return parser;
    names.push_back(parser.name);
  }
  throw std::invalid_argument("unknown parser '" + name + "'; choose from " + join(names));
}

}  // namespace gpuqual::test
