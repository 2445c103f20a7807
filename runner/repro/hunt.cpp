#include "runner/repro/hunt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/base/text_file.hpp"
#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/option_table.hpp"
#include "core/profiles/profile.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/user_tests/recorded_tests.hpp"
#include "runner/user_tests/test_environment.hpp"
#include "runner/user_tests/workload.hpp"

namespace gpuqual::repro {
namespace {

// Past amdgpu's default autosuspend delay of 5 s, and past any that the Wake checks wait for.
constexpr Seconds kUsualGap = 6s;
constexpr Seconds kLongGap = 32s;

template <class T>
void put_first(std::vector<T>& values, T likeliest) {
  std::stable_partition(values.begin(), values.end(),
                        [&](const T& value) { return value == likeliest; });
}

// A factor whose variable is set elsewhere is left alone: a trial would not have the conditions
// that it is counted under.
bool command_sets(const std::string& name, Hunt& hunt) {
  const std::vector<std::string>& command = hunt.request.command;
  const bool sets = join(command).find(name + "=") != std::string::npos;
  if (sets) hunt.notes.insert(fmt::format("{} is not varied: the command sets it", name));
  return sets;
}

bool environment_sets(const std::string& name, Hunt& hunt) {
  const char* value = getenv(name.c_str());
  if (value == nullptr) return false;
  hunt.notes.insert(fmt::format("{} is not varied: the environment sets it to '{}'", name, value));
  return true;
}

bool can_vary(const Environment& variables, const TextMap& check_environment, Hunt& hunt) {
  return std::ranges::none_of(variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    return check_environment.contains(name) || command_sets(name, hunt) ||
           environment_sets(name, hunt);
  });
}

// Every value of every factor that this node and the options allow.
Subject widest_subject(const TextMap& check_environment, Hunt& hunt) {
  const RunOptions& options = hunt.request.run;
  Subject subject{.seed = options.checks.seed};
  if (hunt.gpus.size() == 1) subject.gpus.clear();
  for (const Gpu& gpu : hunt.gpus) subject.gpus.emplace_back(gpu.index);

  const Seconds gap(options.checks.idle_seconds.value_or(kUsualGap.count()));
  if (gap > 0s) subject.gaps.push_back(gap);
  if (!options.checks.idle_seconds) subject.long_gap = kLongGap;

  if (hunt.gpus.front().is_amd()) {
    const std::vector<Xnack> modes = options.modes();
    subject.modes.assign(modes.rbegin(), modes.rend());
    subject.varies_sdma = can_vary(kSdmaOff, check_environment, hunt);
    subject.varies_serialization = can_vary(kSerialized, check_environment, hunt);
  }
  return subject;
}

bool can_choose_gpu_for_command(Hunt& hunt) {
  for (const char* mask : kGpuMasks) {
    if (command_sets(mask, hunt)) return false;
    // A scheduler's mask holds, unless --gpus overrides it.
    if (!hunt.request.given.contains("--gpus") && environment_sets(mask, hunt)) return false;
  }
  const auto has_mask = [&](const Gpu& gpu) { return mask_for({gpu}, hunt.node).has_value(); };
  if (std::ranges::all_of(hunt.gpus, has_mask)) return true;
  hunt.notes.insert("the GPU is not varied: the GPUs have no unique ids to choose them by");
  return false;
}

// The command as the user would run it comes first.
Subject command_subject(Hunt& hunt) {
  Subject subject = widest_subject({}, hunt);
  subject.seed = 0;
  const auto refuse_if_given = [&](const char* option) {
    if (!hunt.request.given.contains(option)) return;
    throw std::invalid_argument(fmt::format("{} cannot be applied: {}", option,
                                            join({hunt.notes.begin(), hunt.notes.end()}, "; ")));
  };
  if (const char* xnack = getenv("HSA_XNACK"); xnack == nullptr || xnack != std::string("1")) {
    put_first(subject.modes, std::optional(Xnack::kOff));
  }
  if (command_sets("HSA_XNACK", hunt)) {
    refuse_if_given("--xnack");
    subject.modes = {std::nullopt};
  }
  if (!can_choose_gpu_for_command(hunt)) {
    refuse_if_given("--gpus");
    subject.gpus = {std::nullopt};
  }
  if (const std::optional<Conditions>& recorded = hunt.request.recorded) {
    put_first(subject.gpus, recorded->gpu);
    put_first(subject.modes, recorded->xnack);
    put_first(subject.gaps, recorded->idle);
    subject.sdma_off_is_likeliest = recorded->sdma_off && subject.varies_sdma;
    subject.serialized_is_likeliest = recorded->serialized && subject.varies_serialization;
  }
  return subject;
}

Subject check_subject(const CheckSpec& check, Hunt& hunt) {
  Subject subject = widest_subject(check.environment, hunt);
  if (check.is_passive()) subject = {.seed = subject.seed, .gpus = subject.gpus};
  subject.check = check.name;
  if (check.scope == Scope::kNode) subject.gpus = {std::nullopt};
  if (check.only_xnack && subject.modes.size() > 1) subject.modes = {check.only_xnack};
  if (check.idles_itself) put_first(subject.gaps, subject.gaps.back());
  return subject;
}

std::vector<CheckSpec> requested_checks(const HuntRequest& request) {
  const RunOptions& options = request.run;
  const bool names_nothing = !request.from && options.filter.empty() && !options.level;
  const std::vector<CheckSpec> checks = describe_build().checks;
  if (!options.tests.empty())
    return checks_and_tests_to_repeat(options, checks, request.site, request.from.has_value());
  request.site.require_known_figures(checks);
  return require_checks(checks, options.level.value_or(Level::kSoak),
                        names_nothing ? "Wake" : options.filter);
}

// Hangs first, then what was running when the node went down, crashes, and other failures.
std::vector<Result> leads_in(const Run& run) {
  std::vector<Result> leads;
  for (const Status status : {Status::kHang, Status::kBlocked, Status::kCrash, Status::kFail}) {
    for (const Result& result : run.results) {
      const bool was_in_flight = result.step.has_value();
      if (result.status == status && (is_failure(status) || was_in_flight)) leads.push_back(result);
    }
  }
  return leads;
}

// Whether a result may have failed by its rank alone: no limit of its own explains it.
bool failed_by_lagging(const Result& lead, const Run& run) {
  const auto is_beyond_limit = [](const Measurement& figure) {
    return (figure.floor && figure.value < *figure.floor) ||
           (figure.ceiling && figure.value > *figure.ceiling);
  };
  const auto fails_ranked = [](const Measurement& figure) {
    return figure.ranking && is_failure(figure.status);
  };
  const auto calls_it_slow = [&](const Finding& finding) {
    return finding.category == Category::kSpeed && finding.source == static_cast<const Case&>(lead);
  };
  return lead.status == Status::kFail && std::ranges::none_of(lead.measurements, is_beyond_limit) &&
         (std::ranges::any_of(lead.measurements, fails_ranked) ||
          std::ranges::any_of(run.findings, calls_it_slow));
}

Rivals rivals_of(const Result& lead, const Run& run) {
  Rivals rivals;
  if (!failed_by_lagging(lead, run)) return rivals;
  for (const Result& other : run.results) {
    if (other.check != lead.check) continue;
    if (lead.gpu && other.gpu != lead.gpu && other.xnack == lead.xnack &&
        std::ranges::any_of(other.measurements, &Measurement::is_alike_on_siblings)) {
      rivals.siblings = true;
    }
    // To be behind XNACK off is a warning, and so fails only under --strict.
    if (run.start.strict && other.gpu == lead.gpu && lead.xnack == Xnack::kOn &&
        other.xnack == Xnack::kOff) {
      rivals.xnack_off = true;
    }
  }
  return rivals;
}

void require_siblings(const Result& lead, const Hunt& hunt) {
  if (hunt.gpus.size() > 1) return;
  throw std::invalid_argument(fmt::format(
      "{} was behind its siblings on {}, which cannot be repeated on one GPU{}", lead.check,
      place_of(lead), hunt.node.gpus.size() > 1 ? "; name them too in --gpus" : ""));
}

void note_if_changed(const std::optional<TextFile>& recorded, Hunt& hunt) {
  if (!recorded) return;
  try {
    // A pipe that is read again would wait for ever.
    const bool is_there = std::filesystem::is_regular_file(recorded->path);
    if (is_there && read_text_file(recorded->path).text == recorded->text) return;
  } catch (const std::runtime_error&) {
    // The note says all that matters of it.
  }
  hunt.notes.insert(recorded->path + " is no longer as the run read it; the run's copy is used");
}

// A user's test may be silent for as long as it takes.
Seconds time_for_tests(const std::set<std::string>& names, const Run& run) {
  constexpr double kMargin = 2;
  double longest = 0;
  for (const Result& result : run.results) {
    const bool has_ended = result.status != Status::kHang && result.status != Status::kBlocked;
    if (result.condition && has_ended && names.contains(result.check))
      longest = std::max(longest, result.seconds);
  }
  return Seconds(std::ceil(kMargin * longest));
}

void add_failures_of(const Run& run, Hunt& hunt) {
  RunOptions& options = hunt.request.run;
  options.strict = options.strict || run.start.strict;
  const std::optional<double> idle = run.start.idle_seconds;
  if (!options.checks.idle_seconds && idle > 0.0) options.checks.idle_seconds = idle;
  if (!hunt.request.given.contains("--burn") && run.start.burn_seconds) {
    options.checks.burn_seconds = run.start.burn_seconds;
  }
  if (!hunt.request.given.contains("--config")) note_if_changed(run.start.config, hunt);
  if (!hunt.request.given.contains("--baseline")) note_if_changed(run.start.baseline, hunt);
  if (const std::string host = describe_start(options, {}).host; host != run.start.host) {
    hunt.notes.insert(fmt::format("the run was made on {}, and this is {}", run.start.host, host));
  }

  const std::vector<CheckSpec> checks = requested_checks(hunt.request);
  std::set<std::string> taken;
  for (const Result& lead : leads_in(run)) {
    const auto check = std::ranges::find(checks, lead.check, &CheckSpec::name);
    if (check == checks.end() || !taken.insert(lead.check).second) continue;
    Subject& subject = hunt.subjects.emplace_back(check_subject(*check, hunt));
    if (!hunt.request.given.contains("--seed")) subject.seed = lead.seed;
    subject.rivals = rivals_of(lead, run);
    if (subject.rivals.siblings) require_siblings(lead, hunt);
    put_first(subject.gpus, lead.gpu);
    put_first(subject.modes, lead.xnack);
    if (idle) put_first(subject.gaps, Seconds(*idle));
    if (lead.condition) put_first(subject.gaps, Seconds(lead.condition->idle_seconds));
    if (lead.condition && lead.condition->switched) adopt_switch(lead, options);
  }
  if (run.start.tests && !hunt.request.given.contains("--timeout"))
    options.timeout = std::max(options.timeout, time_for_tests(taken, run));
  if (hunt.subjects.empty()) {
    throw std::invalid_argument(fmt::format(
        "{} holds no failed or unfinished check that is selected and can be repeated; name checks "
        "with --filter alone, or give a command",
        hunt.request.from->string()));
  }
}

}  // namespace

std::vector<Gpu> Hunt::gpus_of(const Conditions& conditions) const {
  return conditions.gpu ? std::vector{node.find(std::to_string(*conditions.gpu))} : gpus;
}

Hunt prepare_hunt(const HuntRequest& request, const Inventory& node) {
  Hunt hunt{request, node, choose_gpus(node, request.run.checks.gpus)};
  if (hunt.gpus.empty()) {
    hunt.cut_short = "there is no GPU: " + node.why_no_gpus.value_or("none was found");
  } else if (!request.command.empty()) {
    hunt.subjects = {command_subject(hunt)};
  } else if (request.from) {
    add_failures_of(read_run(*request.from), hunt);
  } else {
    for (const CheckSpec& check : requested_checks(request)) {
      hunt.subjects.push_back(check_subject(check, hunt));
    }
  }
  return hunt;
}

std::optional<Environment> mask_for(const std::vector<Gpu>& gpus, const Inventory& node) {
  return gpu_mask(gpus, node);
}

void HuntRequest::validate() const {
  if (!run.idle_gaps.empty())
    throw std::invalid_argument("--idle takes one gap here; repro tries it and none");
  for (const std::string& name : given) {
    const RunOption* option = find_run_option(name);
    // Besides --from, the table lacks only those of a virtual node.
    const bool suits_command = option != nullptr ? (option->uses & kInReproOfCommand) != 0
                                                 : name != "--from" || recorded.has_value();
    if (suits_command) continue;
    if (option != nullptr && (option->uses & kInReproOfChecks) == 0) {
      throw std::invalid_argument(
          fmt::format("{} is for `gpuqual run`: repro gives no verdict on the node", name));
    }
    if (!command.empty()) {
      throw std::invalid_argument(
          fmt::format("{} is about gpuqual's checks, so it cannot go with a command", name));
    }
  }
}

std::optional<VirtualNode> recorded_virtual_node(const std::filesystem::path& folder) {
  const RunStarted start = read_run(folder).start;
  if (!start.virtual_node) return std::nullopt;
  // These words go to a program that runs whatever follows a "--".
  NodeName::parse(*start.virtual_node, built_in_profiles());
  const std::vector<std::string>& words = start.virtual_arguments;
  for (size_t i = 0; i < words.size(); i += 2) {
    if ((words[i] != "--inject" && words[i] != "--driver") || i + 1 == words.size() ||
        words[i + 1].starts_with('-')) {
      throw std::invalid_argument(
          fmt::format("{} records '{}', which no virtual node takes", folder.string(), words[i]));
    }
  }
  return VirtualNode{*start.virtual_node, words};
}

}  // namespace gpuqual::repro
