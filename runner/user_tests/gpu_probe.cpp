#include "runner/user_tests/gpu_probe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/node/host_trouble.hpp"
#include "runner/supervisor/lane.hpp"

namespace gpuqual {

// A --timeout that suits quick tests must not condemn a GPU whose runtime is slow to start.
GpuProbe::GpuProbe(int gpu, std::optional<Xnack> xnack, RunContext& context)
    : gpu_(gpu),
      timeout_(std::clamp(context.options.timeout, RunOptions::kDefaultTimeout, Seconds(2min))) {
  const CheckSetup setup{.options = {.gpus = {std::to_string(gpu)},
                                     .xnack = xnack,
                                     .seed = context.round_seed,
                                     .budget = context.options.checks.budget},
                         .node = context.node};
  worker_ = std::make_unique<Worker>(
      std::vector<std::string>{kProbeCheck}, setup,
      context.recorder.folder() / "logs" / fmt::format("gpu{}-probe.log", gpu), context.monitor);
}

std::vector<LineStream*> GpuProbe::streams() {
  return {&worker_->process().channel(), &worker_->process().output()};
}

bool GpuProbe::advance() try {
  const std::optional<Exit> exit = worker_->process().wait();
  for (const EventBody& event : worker_->receive()) {
    if (const auto* finding = std::get_if<Finding>(&event)) {
      if (finding->kind == kind::kXnackRefused) refusal_ = *finding;
    } else if (const auto* result = std::get_if<Result>(&event)) {
      has_result_ = true;
      if (is_failure(result->status)) failure_ = first_line(result->message);
    }
  }
  if (worker_->at_end_of_check()) worker_->release();
  if (exit) {
    const bool is_hosts = exit->was_told_to_stop() || host_shortage(1).has_value();
    if (!has_result_ && !is_hosts) failure_ = "the process " + exit->describe();
    return true;
  }
  if (worker_->silence() <= timeout_) return false;
  has_hung_ = true;
  failure_ = fmt::format("no progress for {:g} s", timeout_.count());
  return true;
} catch (const std::invalid_argument& nonsense) {
  failure_ = fmt::format("the process {}", nonsense.what());
  return true;
}

}  // namespace gpuqual
