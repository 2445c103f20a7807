// The hot kernels that this build ships are compiled as they were planned.
#include "tests/kernels/audit.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

namespace gpuqual::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kAudited[] = {AUDITED_TARGETS};
constexpr const char* kLoad = "global_load_dwordx4";
constexpr const char* kStore = "global_store_dwordx4";

std::string contents_of(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

// By the part of the kernel's name that follows its namespace. The cycles allowed to a sweep let
// the vector units keep up with twice an MI300X's bandwidth, at 64 bytes a thread and step.
std::map<std::string, KernelPlan> plans_for(const std::string& gfx) {
  std::map<std::string, KernelPlan> plans = {
      {"dot_kernel(", {Hot::kLoop, {{kLoad, 4}}, 40}},
      {"fill_pattern_kernel(", {Hot::kLoop, {{kStore, 4}}, 300}},
      {"check_pattern_kernel(", {Hot::kLoop, {{kLoad, 4}}, 300, 6}},
      {"fma_kernel<float>", {Hot::kLoop, {{"v_pk_fma_f32", 128}}}},
      {"fma_kernel<double>", {Hot::kLoop, {{"v_fma_f64", 256}}}},
      {"packed_kernel<(gpuqual::kernels::Packed)0>", {Hot::kLoop, {{"v_pk_fma_f16", 256}}}},
      {"packed_kernel<(gpuqual::kernels::Packed)1>", {Hot::kLoop, {{"v_dot4", 256}}, 16}},
      // A chase is one block, so it needs no more than a wave on each SIMD.
      {"chase_kernel<false>", {Hot::kLoop, {{"global_load_dword", 8}, {"v_and_b32", 8}}, 8, 1}},
      {"chase_kernel<true>", {Hot::kLoop, {{"ds_read_b32", 8}, {"v_and_b32", 8}}, 16, 1}},
      {"adamw_fused_kernel(", {Hot::kWholeKernel, {{kLoad, 4}, {kStore, 3}}, 300}},
      {"push_kernel(", {Hot::kLoop, {{kLoad, 4}, {kStore, 4}}, 64}},
  };
  for (unsigned op = 0; op < 4; ++op) {
    for (const unsigned pairs : {1, 2, 4}) {
      const unsigned loads = op < 2 ? pairs : 2 * pairs;
      plans[fmt::format("stream_kernel<(gpuqual::kernels::StreamOp){}, {}u>", op, pairs)] = {
          Hot::kWholeKernel, {{kLoad, loads}, {kStore, pairs}}, 16 + 12 * pairs};
    }
  }
  const std::vector<std::string> by_type =
      gfx == "gfx90a" ? Mnemonics{"f64_16x16x4f64", "f32_16x16x4f32", "f32_16x16x16f16",
                                  "f32_16x16x16bf16_1k", "i32_16x16x16i8"}
                      : Mnemonics{"f64_16x16x4_f64",   "f32_16x16x4_f32", "f32_16x16x16_f16",
                                  "f32_16x16x16_bf16", "i32_16x16x32_i8", "f32_16x16x32_fp8_fp8"};
  for (size_t type = 0; type < by_type.size(); ++type) {
    plans[fmt::format("matrix_rate_kernel<(gpuqual::kernels::NumberType){}>", type)] = {
        Hot::kLoop, {{"v_mfma_" + by_type[type], 16}}, 0, 4};
  }
  return plans;
}

class CodeAudit : public testing::TestWithParam<std::tuple<const char*, bool>> {};

TEST_P(CodeAudit, HotKernelsAreAsPlanned) {
  const std::string gfx = std::get<0>(GetParam());
  const std::string target = gfx + (std::get<1>(GetParam()) ? ":xnack+" : ":xnack-");
  const std::string library = contents_of(KERNEL_LIBRARY);
  std::vector<CompiledKernel> kernels;
  for (const std::string_view object : code_objects_in(library, target)) {
    for (CompiledKernel& kernel : kernels_in(object)) kernels.push_back(std::move(kernel));
  }

  for (const auto& [name, plan] : plans_for(gfx)) {
    int found = 0;
    for (const CompiledKernel& kernel : kernels) {
      if (kernel.name.find("::" + name) == std::string::npos) continue;
      ++found;
      EXPECT_THAT(audit(kernel, gfx, plan), IsEmpty()) << name;
    }
    EXPECT_EQ(found, 1) << name << " for " << target;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CodeAudit,
                         testing::Combine(testing::ValuesIn(kAudited), testing::Bool()),
                         [](const auto& tested) {
                           return std::string(std::get<0>(tested.param)) +
                                  (std::get<1>(tested.param) ? "XnackOn" : "XnackOff");
                         });

TEST(CodeAuditCanFail, OnEachKindOfFlaw) {
  const std::string object = contents_of(FLAWED_CODE);
  std::map<std::string, CompiledKernel> kernels;
  for (const CompiledKernel& kernel : kernels_in(object)) kernels[kernel.name] = kernel;
  const KernelPlan copy{Hot::kLoop, {{kLoad, 1}, {kStore, 1}}, 16};
  const auto faults_of = [&](const char* name) {
    return audit(kernels.at(name), kAudited[0], copy);
  };

  EXPECT_THAT(faults_of("sound"), IsEmpty());
  EXPECT_THAT(faults_of("narrow"),
              ElementsAre("0 of 1 global_load_dwordx4", "0 of 1 global_store_dwordx4",
                          "unplanned global_load_dwordx2", "unplanned global_store_dwordx2"));
  EXPECT_THAT(faults_of("wide_outside_its_loop"), Contains("0 of 1 global_load_dwordx4"));
  EXPECT_THAT(faults_of("busy"), ElementsAre(HasSubstr("cycles of other vector instructions")));
  EXPECT_THAT(faults_of("spills"), ElementsAre(HasSubstr("bytes of scratch")));
  EXPECT_THAT(faults_of("many_registers"), ElementsAre("4 of 8 waves on a SIMD"));
  EXPECT_THAT(faults_of("much_lds"), ElementsAre("2 of 8 waves on a SIMD"));
  EXPECT_THAT(audit(kernels.at("busy"), kAudited[0], {Hot::kLoop, {{"v_mfma", 1}}}),
              Contains("0 of 1 v_mfma"));
}

}  // namespace
}  // namespace gpuqual::test
