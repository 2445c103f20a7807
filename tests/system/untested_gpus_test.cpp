// A GPU that was not tested is no pass, unless the user or Slurm left it out.
#include <gmock/gmock.h>

#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class UntestedGpus : public InShell {
 protected:
  // The addresses of the GPUs that have a result. GPU 1 comes first in KFD's order.
  std::vector<std::string> tested(const std::string& before, const std::string& options = "") {
    outcome_ = sh_on("2xmi210", "rm -rf out; " + before +
                                    " gpuqual run --filter Host.Iommu,Node.GpusPresent --out out " +
                                    options);
    std::vector<std::string> addresses;
    if (outcome_.code == 2) return addresses;
    for (const Json& result : report().results_with("pass")) {
      if (!result["gpu"].is_null()) addresses.push_back(report().pci_of(result["gpu"]));
    }
    return addresses;
  }

  const std::string withhold_second_ = R"(rm "$GPUQUAL_STATE_DIR/../dev/dri/renderD128"; )";
  Outcome outcome_;
};

TEST_F(UntestedGpus, OneThatIsWithheldMakesTheRunInconclusiveEvenIfStrict) {
  EXPECT_THAT(tested(withhold_second_, "--strict"), ElementsAre("0000:03:00.0"));
  EXPECT_EQ(outcome_.code, 3);
  EXPECT_THAT(dump(report().json["not_covered"]), HasSubstr("GPU 1 at 0000:23:00.0"));
  EXPECT_THAT(last_line(outcome_), HasSubstr("; warning gpu-withheld ("));

  tested(withhold_second_, "--strict --gpus 0");
  EXPECT_EQ(outcome_.code, 0) << outcome_.output;
}

TEST_F(UntestedGpus, ASlurmJobTestsItsOwnWithOrWithoutACgroup) {
  for (const std::string job :
       {"ROCR_VISIBLE_DEVICES=1", "CUDA_VISIBLE_DEVICES=1", "SLURM_JOB_GPUS=1"}) {
    EXPECT_THAT(tested("SLURM_JOB_ID=7 " + job, "--strict"), ElementsAre("0000:03:00.0"));
    EXPECT_EQ(outcome_.code, 0) << outcome_.output;
    EXPECT_THAT(report().findings(), IsEmpty());
  }
  EXPECT_THAT(tested(withhold_second_ + "SLURM_JOB_ID=7 ROCR_VISIBLE_DEVICES=0", "--strict"),
              ElementsAre("0000:03:00.0"));
  EXPECT_EQ(outcome_.code, 0) << outcome_.output;
  EXPECT_THAT(tested("SLURM_JOB_ID=7 ROCR_VISIBLE_DEVICES=1", "--gpus 1"),
              ElementsAre("0000:23:00.0"));
}

TEST_F(UntestedGpus, AUsersOwnMaskHidesNoneOfTheJobs) {
  const std::string job = "SLURM_JOB_ID=7 SLURM_JOB_GPUS=0,1 HIP_VISIBLE_DEVICES=0";
  EXPECT_THAT(tested(job), testing::SizeIs(2));
  tested(withhold_second_ + job);
  EXPECT_EQ(outcome_.code, 3);
}

TEST_F(UntestedGpus, TheLastLineSaysThatSomeWereLeftOut) {
  tested("SLURM_JOB_ID=7 SLURM_JOB_GPUS=1");
  EXPECT_THAT(split(outcome_.output, "\n").back(), HasSubstr("; on 1 of 2 GPUs"));
}

TEST_F(UntestedGpus, ASlurmJobThatCannotReachAllItsOwnIsNoPass) {
  tested(withhold_second_ + "SLURM_JOB_ID=7 ROCR_VISIBLE_DEVICES=0,1");
  EXPECT_EQ(outcome_.code, 3);
  tested("SLURM_JOB_ID=7 ROCR_VISIBLE_DEVICES=NoDevFiles");
  EXPECT_EQ(outcome_.code, 2);
  EXPECT_THAT(outcome_.output, HasSubstr("ask Slurm for GPUs"));
}

}  // namespace
}  // namespace gpuqual::test
