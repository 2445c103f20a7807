// `gpuqual run`: finds the node, plans, supervises, and writes the reports.
#include "core/judge/run.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <functional>
#include <iostream>

#include "core/base/child.hpp"
#include "core/base/text.hpp"
#include "core/judge/site/site.hpp"
#include "core/judge/site/site_findings.hpp"
#include "core/profiles/profile.hpp"
#include "reports/formats.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/power_restore.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/supervisor/supervisor.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::cli {
namespace {

std::optional<Terminal> terminal_on_stdout() {
  const char* kind = getenv("TERM");
  winsize size{};
  if (kind == nullptr || std::string_view(kind) == "dumb" ||
      ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) {
    return std::nullopt;
  }
  return size.ws_col > 1 ? Terminal{size.ws_col, size.ws_row} : Terminal();
}

// On a real node such checks are `blocked`. A virtual one that cannot be run is a bad argument.
void require_code(const std::vector<Gpu>& gpus, const std::vector<CheckSpec>& checks,
                  const BuildDescription& build) {
  if (std::ranges::all_of(checks, std::mem_fn(&CheckSpec::is_passive))) return;
  for (const Gpu& gpu : gpus) {
    if (const auto reason = why_no_code(gpu, build.gpu_targets)) throw std::runtime_error(*reason);
  }
}

void judge_node(const Inventory& node, const RunOptions& options, const Site& site,
                Recorder& recorder) {
  if (node.why_no_gpus) recorder.report(kind::kNoGpu, std::nullopt, *node.why_no_gpus);
  if (node.driver_is_silent) {
    recorder.report(kind::kSmiHang, std::nullopt, *node.why_no_gpus);
  }
  const std::vector<std::string>& named = options.checks.gpus;
  const auto is_lost = [&](const std::string& name) { return node.is_lost(name); };
  // Whatever the filter, since the checks that it selects should have run on these too.
  if (named.empty() || std::ranges::any_of(named, is_lost)) {
    for (const AbsentGpu& gpu : node.absent) {
      if (!gpu.withheld || named.empty())
        recorder.report(gpu.finding_kind(), gpu.pci, gpu.describe());
    }
  }
  if (!options.expect) return;
  if (const auto mismatch = NodeName::parse(*options.expect, site.profiles()).mismatch(node.gpus)) {
    recorder.report(kind::kUnexpectedNode, std::nullopt, *mismatch);
  }
}

// Returns what kept a file from being written.
std::optional<std::string> save_reports(const Run& run, const Recorder& recorder) try {
  // From half a journal they would be wrong, and they would take the last of the disk.
  if (recorder.journal_error()) return recorder.journal_error();
  write_reports(run, recorder.folder());
  std::cout << "\nReports: " << recorder.folder().string() << '\n';
  return std::nullopt;
} catch (const std::exception& error) {
  return error.what();
}

int publish(Recorder& recorder, bool folder_was_asked_for) {
  const Run run = recorder.take_run();
  const bool failed = run.verdict() == Verdict::kFail;
  std::optional<std::string> file_error = recorder.journal_error();
  // Without --out, only a run that has something to look into leaves files behind.
  const bool went_wrong = failed || run.count(Status::kBlocked) > 0;
  if (folder_was_asked_for || (went_wrong && !run.results.empty())) {
    file_error = save_reports(run, recorder);
  } else {
    std::error_code ignored;
    std::filesystem::remove_all(recorder.folder(), ignored);
  }
  // Trouble with a disk must not hide trouble with a GPU, from the exit code or from the last line.
  if (file_error && failed) std::cerr << "gpuqual: " << printable(*file_error) << '\n';
  std::cout << '\n';
  write_summary(run, std::cout);
  if (file_error && !failed) throw std::runtime_error(*file_error);
  return exit_code(run.verdict());
}

int qualify_node(const RunOptions& options, const Site& site) {
  catch_interrupts();
  MonitorLink monitor;
  const BuildDescription build = describe_build();
  site.require_known_figures(build.checks);
  const Inventory node = inventory_or_reason(monitor, site);
  const std::vector<Gpu> gpus = choose_gpus(node, options.checks.gpus);
  const Selection selection =
      select_checks(build.checks, options.effective_level(), options.filter);
  if (current_virtual_node()) require_code(gpus, selection.checks, build);

  Recorder recorder(options.out ? *options.out : make_temporary_folder(),
                    Console(std::cout, terminal_on_stdout()));
  recorder.record(describe_start(options, site));
  recorder.record(describe_node(node));
  recorder.record(VersionsSeen{node.versions});
  restore_earlier_runs(recorder);
  judge_node(node, options, site, recorder);
  for (const Finding& finding : site_findings(site, gpus)) recorder.record(finding);
  if (!selection.unmatched_patterns.empty()) {
    const auto says_so = [](const std::string& pattern) {
      return "'" + pattern + "' selects no check";
    };
    recorder.report(kind::kUnmatchedFilter, std::nullopt,
                    join(texts_of(selection.unmatched_patterns, says_so), "; "));
  }
  if (const std::vector<Phase> plan = make_plan(selection.checks, gpus, options.modes());
      !plan.empty()) {
    RunContext context{options, site, node, gpus, monitor, recorder};
    supervise(plan, context);
  }
  // From here on a signal is too late to cut the run short, however long its journal is.
  const std::optional<std::string> cut_short = interruption();
  recorder.recall_results();
  for (const Finding& finding : unused_limits(site, recorder.run(), selection.checks)) {
    recorder.record(finding);
  }
  recorder.record(RunFinished{cut_short ? cut_short : recorder.journal_error()});
  return publish(recorder, options.out.has_value());
}

Action declare_run(CLI::App& command, const Words& words) {
  const auto options = std::make_shared<RunOptions>();
  add_run_options(command, words, *options);
  return [options, node = std::make_shared<VirtualOptions>(command, words)] {
    node->enter_if_asked();
    const Site site = read_site(*options);
    return qualify_node(*options, site);
  };
}

}  // namespace

const Command kRunCommand{
    .name = "run",
    .purpose = "Qualify this node",
    .examples = {"gpuqual run --level standard --expect 4xmi250 --out results",
                 "gpuqual run --filter 'Copy,Bandwidth.*' --gpus 2 --xnack on",
                 "gpuqual run --virtual 2xmi210 --inject slow-hbm:gpu=1"},
    .declare = declare_run};

}  // namespace gpuqual::cli
