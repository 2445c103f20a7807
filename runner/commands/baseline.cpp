#include "runner/baseline/baseline_command.hpp"
#include "runner/command_line/command.hpp"
#include "runner/supervisor/options.hpp"

namespace gpuqual::cli {
namespace {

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
  return [places, out] { return baseline_command(*places, *out); };
}

const Registration kBaseline({.place = 64,
                              .name = "baseline",
                              .purpose = "Make site limits from good runs",
                              .examples = {"gpuqual baseline results/n0* --out baseline.toml",
                                           "gpuqual run --baseline baseline.toml"},
                              .declare = declare_baseline});

}  // namespace
}  // namespace gpuqual::cli
