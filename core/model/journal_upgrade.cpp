// Release 1 said in sentences what events now say in fields. Only this reads those sentences.
#include <re2/re2.h>

#include <csignal>

#include "core/base/child.hpp"
#include "core/base/json.hpp"
#include "core/model/journal.hpp"

namespace gpuqual {
namespace {

void upgrade(RunStarted& start, const Json& line) {
  static const RE2 kFilter(R"( '?--filter[ =]'?([^ ']+))");
  if (!line.contains("filter")) RE2::PartialMatch(start.command, kFilter, &start.filter);
}

std::optional<Link> link_named(const std::string& name) {
  static const RE2 kLink(R"(GPU (\d{1,6}) (?:to all|(to|with) GPU (\d{1,6})))");
  int from = 0;
  std::string way;
  std::string to;
  if (!RE2::FullMatch(name, kLink, &from, &way, &to)) return std::nullopt;
  return Link{from, to.empty() ? std::nullopt : std::optional(std::stoi(to)), way == "with"};
}

void upgrade_measurement(Measurement& measured, const Json& stored, const Result& result) {
  if (stored.contains("status")) return;
  if (!result.gpu) measured.link = link_named(measured.name);
  if (measured.ranking) {
    const Json& ranking = stored.at("ranking");
    measured.ranking->least_xnack_share = ranking.value("least_xnack_share", 0.8);
    if (!ranking.value("among_siblings", true)) {
      measured.ranking->steadiness =
          measured.ranking->least_xnack_share > 0 ? Steadiness::kByPlace : Steadiness::kShownOnly;
    }
  }
  if ((measured.floor && measured.value < *measured.floor) ||
      (measured.ceiling && measured.value > *measured.ceiling)) {
    measured.status = Status::kFail;
  } else if (result.status >= Status::kWarn &&
             result.message.find(describe(measured)) != std::string::npos) {
    measured.status = std::min(result.status, Status::kFail);
  }
}

void upgrade(Result& result, const Json& line) {
  if (line.contains("gaps")) return;
  for (const auto& [name, note] : result.notes) {
    static const RE2 kGap("(not (judged|measured|watched)|none: ).*");
    if (RE2::FullMatch(note, kGap)) {
      // "not watched" does not say what was not.
      const bool lacks_subject = note.starts_with("not watched");
      result.gaps.insert(lacks_subject ? std::string(name).append(" ").append(note) : note);
    } else if (name.starts_with("not judged")) {
      result.gaps.insert(std::string(name).append(": ").append(note));
    }
  }
  for (size_t i = 0; i < result.measurements.size(); ++i) {
    upgrade_measurement(result.measurements[i], line.at("measurements").at(i), result);
  }
}

void upgrade(Finding& finding, const Json& line) {
  if (line.contains("category")) return;
  if (const FindingKind* known = find_kind(finding.kind)) finding.category = known->category;

  static const RE2 kSource(R"(^(\S+) \((?:node|GPU (\d{1,6}))(?:, XNACK (on|off))?\): )");
  if (std::string check, gpu, mode;
      RE2::PartialMatch(finding.message, kSource, &check, &gpu, &mode)) {
    finding.source = Case{check};
    if (!gpu.empty()) finding.source->gpu = std::stoi(gpu);
    if (!mode.empty()) finding.source->xnack = Json(mode).get<Xnack>();
  }
  for (int signal = 1; signal < SIGRTMIN && finding.kind == kind::kCrash; ++signal) {
    const std::string ending = "the process " + Exit{.signal = signal}.describe();
    if (finding.message.find(ending) != std::string::npos) finding.signal = signal;
  }
}

void upgrade(Overturned& overturned, const Json& line) {
  static const RE2 kLag(R"(^(.*) \S+ \S+ is \d+% behind )");
  if (!line.contains("measurement"))
    RE2::PartialMatch(overturned.message, kLag, &overturned.measurement);
}

template <class Unchanged>
void upgrade(Unchanged& /*body*/, const Json& /*line*/) {}

}  // namespace

void upgrade_event(Event& event, const Json& line) {
  std::visit([&](auto& body) { upgrade(body, line); }, event.body);
}

}  // namespace gpuqual
