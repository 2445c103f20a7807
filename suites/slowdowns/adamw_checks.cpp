// An optimiser step that batches its tensors must not be slower than one that loops over them.
#include "fixtures/workloads/timed_kernel.hpp"
#include "gpuqual/comparison.hpp"
#include "kernels/parallel.hpp"
#include "suites/slowdowns/adamw.hpp"

namespace gpuqual {
namespace {

using kernels::AdamWElement;
using kernels::AdamWReference;
using kernels::kAdamWPasses;
using kernels::kAdamWTensors;

constexpr size_t kAdamWSide = 1024;
constexpr const char* kAdamWFormNames[] = {"loop", "foreach", "device table", "fused"};

kernels::AdamWChunks adamw_chunks(size_t elements, unsigned chunks_per_tensor) {
  return {kAdamWTensors * chunks_per_tensor, elements / chunks_per_tensor};
}

}  // namespace

AdamWStep::AdamWStep(Check& check)
    : check_(check),
      seed_(check.next_seed()),
      elements_(check.by_budget(kAdamWSide * kAdamWSide, 4 * kernels::kAdamWGranule)),
      chunks_(adamw_chunks(elements_, check.by_budget(16, 2))),
      weight_(random_input(&AdamWElement::weight)),
      gradient_(random_input(&AdamWElement::gradient)),
      mean_(random_input(&AdamWElement::mean)),
      variance_(random_input(&AdamWElement::variance)),
      new_weight_(weight_.size()),
      new_mean_(weight_.size()),
      new_variance_(weight_.size()),
      denominator_(weight_.size()),
      tables_(kAdamWPasses),
      device_tables_(kAdamWPasses) {
  fill_tables();
  device_tables_.upload(tables_);
}

Buffer<float> AdamWStep::random_input(float AdamWElement::*field) const {
  std::vector<float> values(kAdamWTensors * elements_);
  kernels::parallel_for(values.size(),
                        [&](size_t i) { values[i] = AdamWElement::random(seed_, i).*field; });
  return Buffer<float>(values);
}

void AdamWStep::fill_tables() {
  for (unsigned tensor = 0; tensor < kAdamWTensors; ++tensor) {
    const auto in = [&](const Buffer<float>& all) { return all.data() + tensor * elements_; };
    tensors_.each[tensor] = {in(weight_),     in(gradient_), in(mean_),        in(variance_),
                             in(new_weight_), in(new_mean_), in(new_variance_)};
    const kernels::AdamWOperands passes[kAdamWPasses] = {
        {in(new_weight_), in(weight_)},
        {in(new_mean_), in(mean_), in(gradient_)},
        {in(new_variance_), in(variance_), in(gradient_)},
        {in(denominator_), in(new_variance_)},
        {in(new_weight_), in(new_weight_), in(new_mean_), in(denominator_)}};
    for (unsigned i = 0; i < kAdamWPasses; ++i) tables_[i].tensors[tensor] = passes[i];
  }
  for (kernels::AdamWTable& table : tables_) {
    for (unsigned chunk = 0; chunk < chunks_.count; ++chunk) {
      const size_t first = chunk * chunks_.elements;
      table.chunks[chunk] = {static_cast<uint32_t>(first / elements_),
                             static_cast<uint32_t>(first % elements_)};
    }
  }
}

hipError_t AdamWStep::enqueue(AdamWForm form) const {
  if (form == AdamWForm::kFused) return kernels::adamw_fused(factors_, tensors_, elements_);
  const unsigned rounds = form == AdamWForm::kLoop ? kAdamWTensors : 1;
  for (unsigned tensor = 0; tensor < rounds; ++tensor) {
    for (unsigned i = 0; i < kAdamWPasses; ++i) {
      const auto pass = static_cast<kernels::AdamWPass>(i);
      HIP_CHECK(form == AdamWForm::kLoop
                    ? adamw_pass(pass, factors_, tables_[i].tensors[tensor], elements_)
                : form == AdamWForm::kForeach
                    ? adamw_pass_by_value(pass, factors_, tables_[i], chunks_)
                    : adamw_pass_by_pointer(pass, factors_, device_tables_.data() + i, chunks_));
    }
  }
  return hipSuccess;
}

Comparison AdamWStep::compare_with_reference(const Results& results) const {
  constexpr std::array kOutputs = {&AdamWReference::new_weight, &AdamWReference::new_mean,
                                   &AdamWReference::new_variance};
  const AdamWReference reference(settings_);
  Comparison all;
  for (size_t output = 0; output < results.size(); ++output) {
    all.merge(compare_in_parallel(results[output].size(), [&](size_t first, size_t count) {
      Comparison part =
          compare_near(std::span(results[output]).subspan(first, count), [&](size_t i) {
            const auto wanted =
                (reference.*kOutputs[output])(AdamWElement::random(seed_, first + i));
            return Approximately{wanted.value, wanted.error};
          });
      for (Mismatch& example : part.examples) example.index += first;
      return part;
    }));
  }
  return all;
}

Comparison AdamWStep::compare() {
  Results results = {new_weight_.download(), new_mean_.download(), new_variance_.download()};
  if (!agreed_) {
    Comparison comparison = compare_with_reference(results);
    if (comparison.passed()) agreed_ = std::move(results);
    return comparison;
  }
  Comparison all;
  for (size_t output = 0; output < results.size(); ++output) {
    all.merge(compare_exact(results[output], [&](size_t i) { return (*agreed_)[output][i]; }));
  }
  return all;
}

double AdamWStep::time(AdamWForm form) {
  const std::string name = kAdamWFormNames[static_cast<int>(form)];
  const auto poison = [&] {
    for (auto* output : {&new_weight_, &new_mean_, &new_variance_, &denominator_}) output->poison();
  };
  const Timing timing =
      time_verified(check_, {poison, [&] { return enqueue(form); }, [&] { return compare(); }});
  // The forms are judged against each other; the report only shows the XNACK modes side by side.
  constexpr Ranking kShownOnly{Better::kLower, Steadiness::kShownOnly};
  check_.measure(timed_measurement(name, 1e6 * timing.seconds, "us", timing, kShownOnly),
                 std::nullopt);
  return 1e6 * timing.seconds;
}

GPUQUAL_CHECK(AdamW, Forms,
              .purpose = "Four forms of an AdamW step agree, and foreach does not lose to the loop",
              .level = Level::kStandard, .finding = kind::kSlowKernargs,
              .measures = {"loop", "foreach", "device table", "fused"}, .units = {{"*", "us"}},
              .seconds = 1) {
  AdamWStep step(check);
  const double loop = step.time(AdamWForm::kLoop);
  const double foreach = step.time(AdamWForm::kForeach);
  const double device_table = step.time(AdamWForm::kDeviceTable);
  step.time(AdamWForm::kFused);

  // Both move the same bytes, so where launches are cheap they come out level.
  constexpr double kLevel = 1.1;
  const bool arguments_are_slow = foreach > kMostArgumentCost * device_table;
  check.warn_unless(
      foreach <= kLevel * loop && !arguments_are_slow,
      fmt::format("foreach takes {:.0f} us and the loop {:.0f} us; with its 4 KB table in "
                  "device memory it takes {:.0f} us, so kernel arguments are {}",
                  foreach, loop, device_table,
                  arguments_are_slow ? "the cause" : "not the main cause"));
}

}  // namespace gpuqual
