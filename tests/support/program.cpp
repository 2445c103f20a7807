#include "tests/support/program.hpp"

#include <thread>

namespace gpuqual::test {
namespace {

Outcome run_into(const Scratch& folder, Words arguments, const Environment& environment) {
  arguments.insert(arguments.begin(), {"run", "--out", folder.path()});
  Outcome outcome = gpuqual(arguments, environment);
  if (!exists(folder.path() / "report.json"))
    throw std::runtime_error("no report:\n" + outcome.output);
  return outcome;
}

}  // namespace

std::string built(const std::string& program) { return GPUQUAL_BIN_DIR "/" + program; }

Outcome finish(Child& child) {
  Outcome outcome;
  while (const auto line = child.output().read_line(5min)) outcome.output += *line + '\n';
  const auto exit = child.wait(1min);
  if (!exit) throw std::runtime_error("the program did not end:\n" + outcome.output);
  outcome.code = exit->signal == 0 ? exit->code : 128 + exit->signal;
  return outcome;
}

Outcome execute(const Words& command, const Environment& environment) {
  Child child(command, environment);
  return finish(child);
}

Outcome gpuqual(Words arguments, const Environment& environment) {
  arguments.insert(arguments.begin(), built("gpuqual"));
  return execute(arguments, environment);
}

void await(const std::string& what, const std::function<bool()>& condition) {
  for (const auto began = Clock::now(); !condition(); std::this_thread::sleep_for(10ms)) {
    if (since(began) > 1min) throw std::runtime_error("waited in vain for " + what);
  }
}

BuildDescription listed_build() {
  Json listed = Json::parse(gpuqual({"list", "--json"}).output);
  for (Json& check : listed["checks"]) {
    const FindingKind* kind = find_kind(check["finding"].get<std::string>());
    if (kind == nullptr) throw std::runtime_error("no such kind: " + dump(check["finding"]));
    check["finding"] = *kind;
  }
  return listed;
}

bool build_has_code_for(const std::string& gfx) {
  const BuildDescription build = listed_build();
  return !why_no_code(Gpu{.gfx = gfx}, build.gpu_targets);
}

const Json& Report::result(const std::string& check, const Json& gpu, const Json& xnack) const {
  std::vector<const Json*> found;
  for (const Json& result : json.at("results")) {
    if (result.at("check") == check && result.at("gpu") == gpu && result.at("xnack") == xnack) {
      found.push_back(&result);
    }
  }
  if (found.size() != 1)
    throw std::runtime_error(std::to_string(found.size()) + " results of " + check);
  return *found.front();
}

std::vector<Json> Report::results_with(const std::string& status) const {
  std::vector<Json> found;
  for (const Json& result : json.at("results")) {
    if (result.at("status") == status) found.push_back(result);
  }
  return found;
}

std::set<std::string> Report::findings() const {
  std::set<std::string> found;
  for (const Json& finding : json.at("findings")) {
    if (finding.at("severity") == "info") continue;
    const Json& pci = finding.at("pci");
    found.insert(finding.at("kind").get<std::string>() +
                 (pci.is_null() ? "" : "@" + pci.get<std::string>()));
  }
  return found;
}

std::string Report::pci_of(int gpu) const {
  for (const Json& listed : json.at("gpus")) {
    if (listed.at("index") == gpu) return listed.at("pci");
  }
  throw std::runtime_error("the report has no GPU " + std::to_string(gpu));
}

FinishedRun::FinishedRun(Words arguments, const Environment& environment)
    : outcome(run_into(folder, std::move(arguments), environment)),
      report(folder.read("report.json")) {}

}  // namespace gpuqual::test
