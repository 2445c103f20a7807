// `gpuqual history`: keeps runs in one file, and follows each card through them.

#include <fmt/format.h>

#include <iostream>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/history/answer.hpp"
#include "reports/history/writers.hpp"
#include "runner/command_line/command.hpp"

namespace gpuqual::cli {
namespace {

// A nightly job must not slow down as the file grows.
constexpr int64_t kLatestRunsWhenAdding = 30;

struct HistoryRequest {
  std::filesystem::path file;
  Words places;  // runs, or folders of runs
  history::Question question;
  bool as_json = false;
  std::optional<std::filesystem::path> page;
};

void require_all_read(const history::Intake& intake) {
  if (intake.errors.empty()) return;
  throw std::runtime_error(fmt::format("{} left out, and any others were added: {}",
                                       counted(intake.errors.size(), "unreadable run"),
                                       join_at_most(intake.errors, 10)));
}

int keep_history(const HistoryRequest& request, std::ostream& out) {
  const auto whole_path = [](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (request.page && whole_path(*request.page) == whole_path(request.file)) {
    throw std::runtime_error("--html names the history itself, which the page would replace");
  }
  const RunFolders folders = find_runs({request.places.begin(), request.places.end()});
  history::Database file = history::open_history(request.file, !folders.runs.empty());
  history::Question question = request.question;
  const bool only_adds = !folders.runs.empty() && !question.card && question.hosts.empty();
  std::optional<history::Intake> intake;
  if (!folders.runs.empty()) {
    intake = history::add_runs(file, folders.runs);
    if (intake->hosts.empty()) require_all_read(*intake);
    if (only_adds) question = {.hosts = intake->hosts, .latest_runs = kLatestRunsWhenAdding};
  }
  const history::Record record = history::read_record(file, question);
  history::Answer answer = history::answer_to(question, record);
  answer.intake = intake;
  (request.as_json ? history::write_json : history::write_text)(answer, out);
  if (!out.flush()) throw std::runtime_error("cannot write the history to standard output");
  if (request.page) {
    write_whole(*request.page, [&](std::ostream& page) { history::write_page(answer, page); });
  }
  if (intake) require_all_read(*intake);
  // The first nights of a history are not a failure of the job that adds them.
  return only_adds && answer.verdict() == Verdict::kInconclusive ? 0 : exit_code(answer.verdict());
}

Action declare_history(CLI::App& command, const Words& /*words*/) {
  const auto request = std::make_shared<HistoryRequest>();
  command.add_option("DIR", request->places,
                     "Runs, or folders of runs, to add. The answer is then about their hosts");
  add_value(command, "--db", "FILE", "The history, an SQLite file. The first runs create it",
            [request](Text path) {
              if (path.empty()) throw std::invalid_argument("the name of the file is empty");
              request->file = path;
            })
      ->required();
  add_value(command, "--card", "SERIAL", "Answer for this card, by its serial or unique id",
            [request](Text card) { request->question.card = card; });
  add_value(command, "--host", "NAME", "Answer for this host, its slots and its cards",
            [request](Text host) { request->question.hosts.insert(host); });
  command.add_flag("--json", request->as_json, "As JSON");
  add_value(command, "--html", "FILE", "Also write a page, with a chart for each finding",
            [request](Text path) { request->page = path; });
  return [request] { return keep_history(*request, std::cout); };
}

}  // namespace

const Command kHistoryCommand{
    .name = "history",
    .purpose = "Keep runs in one file, and find bad cards, bad slots and drift in them",
    .examples = {"gpuqual history --db fleet.db results/tonight",
                 "gpuqual history --db fleet.db --html fleet.html",
                 "gpuqual history --db fleet.db --card 692251001124"},
    .declare = declare_history};

}  // namespace gpuqual::cli
