// Asks a GPU whether it still answers, and in which XNACK mode. A user's test cannot tell us.
#pragma once

#include "runner/supervisor/run_context.hpp"
#include "runner/supervisor/worker.hpp"

namespace gpuqual {

class GpuProbe {
 public:
  GpuProbe(int gpu, std::optional<Xnack> xnack, RunContext& context);

  // Call often. True once it is over.
  bool advance();
  std::vector<LineStream*> streams();

  int gpu() const { return gpu_; }
  // Why the GPU could not run one small kernel, if it could not.
  const std::optional<std::string>& failure() const { return failure_; }
  const FindingKind& failure_kind() const { return has_hung_ ? kind::kHang : kind::kRuntimeError; }
  // The finding that the runtime started in the other mode, if it did.
  const std::optional<Finding>& refusal() const { return refusal_; }

 private:
  int gpu_;
  Seconds timeout_;
  std::unique_ptr<Worker> worker_;
  bool has_result_ = false;
  bool has_hung_ = false;
  std::optional<std::string> failure_;
  std::optional<Finding> refusal_;
};

}  // namespace gpuqual
