// `gpuqual baseline`: site limits from good runs.

#include <fmt/format.h>

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/text_file.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/run_options.hpp"
#include "reports/formats.hpp"
#include "runner/command_line/command.hpp"

namespace gpuqual::cli {
namespace {

void require_replaceable(const std::filesystem::path& out) {
  if (!exists(out)) return;
  try {
    if (!is_regular_file(out)) throw std::runtime_error("it is not a plain file");
    if (file_size(out) > 0) Baseline::parse(read_text_file(out));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "{} exists and does not read as a baseline, so it is left alone; choose another name ({})",
        out.string(), error.what()));
  }
}

void require_usable(const Derivation& derivation, const TextFile& file) {
  const auto has_limits = [](const KindLimits& kind) { return !kind.limits.empty(); };
  if (std::ranges::none_of(derivation.kinds, has_limits)) {
    const std::string why =
        derivation.kinds.empty() ? "" : " (" + derivation.kinds.front().left_out.front() + ")";
    throw std::runtime_error(
        "these runs have no steady figure to make a limit from" + why +
        "; use runs of --level quick or standard, and of standard for partitions");
  }
  if (file.text.size() > kLargestTextFile) {
    throw std::runtime_error("these runs have too many kinds of GPU for one baseline");
  }
  Baseline::parse(file);
}

std::string summary_of(const Derivation& derivation, const RunFolders& folders,
                       const std::vector<std::string>& copies) {
  constexpr size_t kMostStragglers = 20;
  std::string text;
  for (const KindLimits& kind : derivation.kinds) {
    text += fmt::format("  {}: {} from {}", kind.kind, counted(kind.limits.size(), "limit"),
                        counted(kind.gpus, "GPU"));
    if (!kind.left_out.empty()) {
      text += fmt::format("; {} left out, as the file explains",
                          counted(kind.left_out.size(), "figure"));
    }
    text += '\n';
  }
  if (const size_t count = derivation.stragglers.size(); count > 0) {
    text += fmt::format("In these runs themselves, {} would fail it:\n", counted(count, "GPU"));
    for (size_t i = 0; i < std::min(count, kMostStragglers); ++i) {
      text += "  " + derivation.stragglers[i] + '\n';
    }
  }
  if (!folders.without_run.empty()) {
    const std::vector<std::string> names(folders.without_run.begin(), folders.without_run.end());
    text += fmt::format("No run was found in {}.\n", join_at_most(names, 4));
  }
  if (!copies.empty()) text += fmt::format("Counted once: {}.\n", join_at_most(copies, 4));
  return text;
}

int make_baseline(const std::vector<std::filesystem::path>& places,
                  const std::filesystem::path& out) {
  if (out.empty()) throw std::invalid_argument("--out: the file's name is empty");
  require_replaceable(out);
  const RunFolders folders = find_runs(places);
  const DistinctRuns found = read_distinct_runs(folders);
  const std::vector<RunDigest>& runs = found.runs;
  require_good(runs);
  const Derivation derivation = derive_limits(runs);
  const TextFile file{out, baseline_text(derivation, runs)};
  require_usable(derivation, file);
  // Through a link, so that all who share the file get the new one.
  write_whole(weakly_canonical(out), [&](std::ostream& stream) { stream << file.text; });

  if (runs.front().is_virtual()) {
    fmt::print("{}\n", printable(rehearsal_notice(*runs.front().start.virtual_node)));
  }
  fmt::print("{}",
             printable(fmt::format("Wrote {} from {}.\n{}", file.path, counted(runs.size(), "run"),
                                   summary_of(derivation, folders, found.copies))));
  return 0;
}

Action declare_baseline(CLI::App& command, const Words& /*words*/) {
  const auto places = std::make_shared<std::vector<std::filesystem::path>>();
  const auto out = std::make_shared<std::filesystem::path>();
  add_value(command, "runs", "DIR", "Runs that passed, or folders with such runs below them",
            [places](Text text) { places->push_back(parse_folder(text)); })
      ->expected(1, -1)
      ->allow_extra_args()
      ->required();
  add_value(command, "--out", "FILE", "Write the limits here, for `run --baseline`",
            [out](Text text) { *out = text; })
      ->required();
  return [places, out] { return make_baseline(*places, *out); };
}

}  // namespace

const Command kBaselineCommand{.name = "baseline",
                               .purpose = "Make site limits from good runs",
                               .examples = {"gpuqual baseline results/n0* --out baseline.toml",
                                            "gpuqual run --baseline baseline.toml"},
                               .declare = declare_baseline};

}  // namespace gpuqual::cli
