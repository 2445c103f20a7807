// `gpuqual run`: finds the node, plans, supervises, and writes the reports.
#include "core/judge/run.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <iostream>

#include "core/base/child.hpp"
#include "core/base/text.hpp"
#include "core/judge/acceptance/pins.hpp"
#include "core/judge/acceptance/sign_off.hpp"
#include "core/judge/site/site.hpp"
#include "core/judge/site/site_findings.hpp"
#include "monitor/client/power_reading.hpp"
#include "reports/formats.hpp"
#include "runner/command_line/resume_option.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/inventory_findings.hpp"
#include "runner/supervisor/power_restore.hpp"
#include "runner/supervisor/resume.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/supervisor/supervisor.hpp"
#include "runner/supervisor/virtual_node.hpp"
#include "runner/user_tests/recorded_tests.hpp"
#include "runner/user_tests/test_runner.hpp"
#include "runner/user_tests/workload.hpp"

namespace gpuqual::cli {
namespace {

// With --json, standard output has the report and nothing else, so std::cout goes to standard error
// while this lives.
class TextAside {
 public:
  explicit TextAside(bool is_wanted) : report_(std::cout.rdbuf()) {
    if (is_wanted) std::cout.rdbuf(std::cerr.rdbuf());
  }
  TextAside(const TextAside&) = delete;
  TextAside& operator=(const TextAside&) = delete;
  ~TextAside() { std::cout.rdbuf(report_.rdbuf()); }

  std::ostream& report() { return report_; }

 private:
  std::ostream report_;
};

std::optional<Terminal> terminal_on(int fd) {
  const char* kind = getenv("TERM");
  winsize size{};
  if (kind == nullptr || std::string_view(kind) == "dumb" || ioctl(fd, TIOCGWINSZ, &size) != 0) {
    return std::nullopt;
  }
  return size.ws_col > 1 ? Terminal{size.ws_col, size.ws_row} : Terminal();
}

Console console_for(const RunOptions& options) {
  static std::ostream nowhere(nullptr);
  if (options.quiet) return {nowhere, std::nullopt};
  return {std::cout, terminal_on(options.json ? STDERR_FILENO : STDOUT_FILENO)};
}

// On a real node such checks are `blocked`. A virtual one that cannot be run is a bad argument.
void require_code(const std::vector<Gpu>& gpus, const std::vector<CheckSpec>& checks,
                  const BuildDescription& build) {
  if (std::ranges::all_of(checks, std::mem_fn(&CheckSpec::is_passive))) return;
  for (const Gpu& gpu : gpus) {
    if (const auto reason = why_no_code(gpu, build.gpu_targets)) throw std::runtime_error(*reason);
  }
}

// Returns what kept a file from being written.
std::optional<std::string> save_reports(const Run& run, const Recorder& recorder,
                                        const RunOptions& options) try {
  // From half a journal they would be wrong, and they would take the last of the disk.
  if (recorder.journal_error()) return recorder.journal_error();
  write_reports(run, recorder.folder());
  // Even a quiet run tells of a folder whose name it chose itself.
  if (!options.quiet || !options.out) {
    std::cout << (options.quiet ? "" : "\n") << "Reports: " << recorder.folder().string() << '\n';
  }
  return std::nullopt;
} catch (const std::exception& error) {
  return error.what();
}

void print_outcome(const Run& run, const RunOptions& options, std::ostream& report) {
  if (options.json) write_json(run, report);
  report.flush();
  if (options.quiet) return write_verdict(run, std::cout);
  std::cout << '\n';
  write_summary(run, std::cout);
}

int publish(Recorder& recorder, const RunOptions& options, std::ostream& report) {
  const Run run = recorder.take_run();
  const bool failed = run.verdict() == Verdict::kFail;
  std::optional<std::string> file_error = recorder.journal_error();
  // Without --out, only a run that has something to look into leaves files behind.
  const bool went_wrong = failed || run.count(Status::kBlocked) > 0;
  if (options.out || (went_wrong && !run.results.empty())) {
    file_error = save_reports(run, recorder, options);
  } else {
    std::error_code ignored;
    std::filesystem::remove_all(recorder.folder(), ignored);
  }
  // Trouble with a disk must not hide trouble with a GPU, from the exit code or from the last line.
  if (file_error && failed) std::cerr << "gpuqual: " << printable(*file_error) << '\n';
  print_outcome(run, options, report);
  if (file_error && !failed) throw std::runtime_error(*file_error);
  return exit_code(run.verdict());
}

int qualify_node(const RunOptions& options, const Site& site) {
  catch_interrupts();
  TextAside text(options.json);
  const Console console = console_for(options);
  // First, so that a run that is over or still going is told so on any machine.
  std::optional<Recorder> opened;
  if (options.resumes) opened.emplace(*options.out, console, /*resumes=*/true);
  if (opened && has_final_verdict(opened->run())) return publish(*opened, options, text.report());

  MonitorLink monitor(options.sensors);
  const BuildDescription build = describe_build();
  const Workload workload = choose_workload(options, build.checks, site);
  const std::vector<CheckSpec> checks = workload.checks();
  Inventory node = inventory_or_reason(monitor, site);
  std::vector<Gpu> gpus = choose_gpus(node, options.checks.gpus);
  if (current_virtual_node()) require_code(gpus, workload.built_in, build);
  if (!gpus.empty()) monitor.require_chosen_sensors();

  if (!opened) opened.emplace(options.out ? *options.out : make_temporary_folder(), console);
  Recorder& recorder = *opened;
  if (!options.resumes) {
    RunStarted start = describe_start(options, site);
    start.tests = record_tests(options, recorder.folder());
    recorder.record(std::move(start));
  } else if (const auto why_not = record_resume(node, recorder)) {
    interrupt(*why_not);
  }
  const std::vector<Finding> restored = restore_earlier_runs();
  read_power_settings(node.gpus, monitor);
  for (Gpu& gpu : gpus) gpu = node.find(gpu.pci);
  const NodeSeen seen = describe_node(node);
  if (recorder.run().node.gpus.empty()) recorder.record(seen);
  recorder.record(VersionsSeen{node.versions});
  for (const Finding& finding : restored) recorder.record(finding);
  if (recorder.run().rounds == 0) judge_presence(node, gpus, options, site, recorder);
  warn_of_power_settings(gpus, checks, site, recorder);
  for (const Finding& finding : site_findings(site, gpus)) recorder.record(finding);
  for (const EventBody& event :
       judge_pins(site, {seen, node.versions, gpus}, build.checks, recorder.run())) {
    recorder.record(event);
  }

  const bool goes_on = !options.resumes || !interruption();
  const std::vector<Phase> plan = plan_checks(workload, gpus, options);
  if (goes_on && (!plan.empty() || (!workload.tests.empty() && !gpus.empty()))) {
    const bool covers_quick = std::ranges::all_of(build.checks, [&](const CheckSpec& check) {
      return check.level > Level::kQuick || check.is_passive() ||
             std::ranges::count(checks, check.name, &CheckSpec::name) > 0;
    });
    RunContext context{options, site, node, gpus, monitor, recorder, covers_quick};
    context.tests = workload.tests;
    supervise(plan, context);
  }
  // From here on a signal is too late to cut the run short, however long its journal is.
  const std::optional<std::string> cut_short = interruption();
  recorder.recall_results();
  // What a stopped run lacks may come when it is resumed, and no finding is ever taken back.
  judge_user_tests(workload.tests, workload.known_checks, site, recorder, !cut_short);
  if (!cut_short) {
    for (const Finding& finding : unused_limits(site, recorder.run(), checks))
      recorder.record(finding);
  }
  for (const EventBody& event : judge_requirements(recorder.run(), !cut_short)) {
    recorder.record(event);
  }
  recorder.record(RunFinished{cut_short ? cut_short : recorder.journal_error()});
  return publish(recorder, options, text.report());
}

Action declare_run(CLI::App& command, const Words& words) {
  const auto options = std::make_shared<RunOptions>();
  add_run_options(command, words, *options);
  const auto resume = std::make_shared<ResumeOption>(command, words);
  return [options, words, resume, node = std::make_shared<VirtualOptions>(command, words)] {
    if (const std::optional<Words> program = words_after_dashes(words)) {
      if (program->empty()) throw std::invalid_argument("no command is given after --");
      options->tests.command = *program;
    }
    node->enter_if_asked();
    resume->start_again_if_asked();
    const Site site = resume->prepare(*options);
    return qualify_node(*options, site);
  };
}

}  // namespace

const Command kRunCommand{
    .name = "run",
    .purpose = "Qualify this node, or run your own tests on it: [-- COMMAND...]",
    .examples = {"gpuqual run --level standard --expect 4xmi250 --out results",
                 "gpuqual run --filter 'Copy,Bandwidth.*' --gpus 2 --xnack on",
                 "gpuqual run --ctest build --idle 0,6s --out results",
                 "gpuqual run --virtual 2xmi210 --inject slow-hbm:gpu=1"},
    .declare = declare_run,
    .takes_program = true};

}  // namespace gpuqual::cli
