// HIP programs on the node: results, modelled time, shared memory and faults.
#include <gmock/gmock.h>

#include <csignal>

#include "emulator/node/config.hpp"
#include "tests/emulator/launch.hpp"

namespace gpuqual::vnode {
namespace {

using testing::HasSubstr;

constexpr int kOutOfPatience = 128 + SIGALRM;
constexpr int kAborted = 128 + SIGABRT;

struct SkuCase {
  const char* name;
  unsigned cus;
  double least_triad_gbps;  // AMD's acceptance floor where there is one, else 70% of peak
  double link_gbps;
};

class EverySku : public testing::TestWithParam<SkuCase> {};

TEST_P(EverySku, RunsHipAtARealisticSpeed) {
  const SkuCase sku = GetParam();
  const std::string gfx(parse_node(sku.name).sku().chip.gfx);
  if (!has_code_for(gfx)) GTEST_SKIP() << "not built for " << gfx;
  const Outcome outcome =
      run_on(sku.name, "AMD_LOG_LEVEL=1 probe identify triad launches copies rectangle");
  if (outcome.output.find("Unsupported HSA device gfx950") != std::string::npos) {
    GTEST_SKIP() << "this HIP runtime does not know gfx950";
  }
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.output, testing::ContainsRegex(gfx + ".*:xnack-"));
  EXPECT_EQ(outcome["cus"], sku.cus);
  EXPECT_GT(outcome["triad_gbps"], sku.least_triad_gbps);
  EXPECT_LT(outcome["triad_gbps"], sku.least_triad_gbps * 1.25);
  EXPECT_NEAR(outcome["launch_us"], 1.2, 0.3);
  EXPECT_NEAR(outcome["to_device_gbps"], sku.link_gbps, sku.link_gbps * 0.1);
  EXPECT_EQ(outcome["wrong_after_copies"], 0);
  EXPECT_EQ(outcome["wrong_in_rectangle"], 0);
}

INSTANTIATE_TEST_SUITE_P(
    , EverySku,
    testing::Values(SkuCase{"mi25", 64, 339, 14}, SkuCase{"mi50", 60, 717, 27},
                    SkuCase{"mi100", 120, 910, 27}, SkuCase{"mi210", 104, 1115, 27},
                    SkuCase{"mi250x", 110, 1100, 27}, SkuCase{"mi300a", 228, 3250, 56},
                    SkuCase{"mi300x", 304, 3885, 54}, SkuCase{"mi355x", 256, 5600, 54}),
    [](const auto& sku) { return sku.param.name; });

class Mi210 : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_code_for("gfx90a")) GTEST_SKIP() << "not built for gfx90a";
  }

  static Outcome with(const std::string& fault, const std::string& script) {
    return run_on("2xmi210 --inject " + fault, script);
  }
};

TEST_F(Mi210, WorksUnderAnAddressLimit) {
  const Outcome outcome = run_on("4xmi210", "ulimit -v 8000000; probe memory");
  EXPECT_EQ(outcome["wrong_words"], 0) << outcome;
}

TEST_F(Mi210, ClocksRiseUnderLoadAndSetTheSpeed) {
  const Outcome outcome = run_on("mi210", "probe load");
  EXPECT_EQ(outcome["loaded_mhz"], 1700) << outcome;
  EXPECT_EQ(with("stuck-clock:mhz=900", "probe load")["loaded_mhz"], 900);
  EXPECT_LT(with("stuck-clock:mhz=10", "probe triad")["triad_gbps"], 300);
}

TEST_F(Mi210, AKilledProcessGivesEverythingBack) {
  const Outcome outcome = run_on("mi210", R"(echo before $(cat mem_info_vram_used)
                                             probe memory die
                                             echo after $(cat mem_info_vram_used)
                                             echo processes $(ls /sys/class/kfd/kfd/proc | wc -l))");
  EXPECT_GT(outcome["vram_used_mib"], outcome["before"] / (1 << 20) + 32) << outcome;
  EXPECT_EQ(outcome["after"], outcome["before"]);
  EXPECT_EQ(outcome["processes"], 0);
}

TEST_F(Mi210, PeersAreReachedAtTheLinksSpeedOnceEnabled) {
  const Outcome outcome = run_on("2xmi210", "probe peer");
  EXPECT_NEAR(outcome["peer_gbps"], 38, 2) << outcome;
  EXPECT_NEAR(outcome["peer_copy_gbps"], 38, 2);
  EXPECT_THAT(run_on("2xmi210", "probe closed-peer").output, HasSubstr("Memory access fault"));
}

TEST_F(Mi210, ATrapAbortsTheProgram) {
  EXPECT_THAT(run_on("mi210", "probe trap").output, HasSubstr("HSA_STATUS_ERROR_EXCEPTION"));
}

TEST_F(Mi210, PageableMemoryNeedsXnack) {
  EXPECT_EQ(run_on("mi210", "HSA_XNACK=1 probe pageable")["wrong_in_pageable"], 0);
  const Outcome outcome = run_on("mi210", "probe pageable; cat /dev/kmsg");
  EXPECT_THAT(outcome.output, HasSubstr("Memory access fault by GPU"));
  EXPECT_THAT(outcome.output, HasSubstr("0000:03:00.0: amdgpu: [gfxhub0] no-retry page fault"));
  EXPECT_EQ(run_on("mi210", "probe reuse").status, kAborted);
}

TEST_F(Mi210, PagesMigrateOnTouchWithXnack) {
  const Outcome outcome = run_on("mi210", "HSA_XNACK=1 probe migrate mistreat");
  const double resident = outcome["second_touch_us"];
  EXPECT_LT(resident, 10) << outcome;
  EXPECT_GT(outcome["first_touch_us"], 20 * resident);
  EXPECT_GT(outcome["after_cpu_write_us"], 20 * resident);
  EXPECT_LT(outcome["after_prefetch_us"], 10);
  EXPECT_GE(outcome["migrated_mib"], 4);
  EXPECT_EQ(outcome["wrong_after_migration"], 0);

  EXPECT_EQ(outcome["wrong_after_mistreatment"], 0);
  EXPECT_GE(outcome["released_mib"], 2);
  EXPECT_GT(outcome["remapped_us"], 20 * resident);
}

TEST_F(Mi210, WithoutXnackOnlyAPrefetchMovesPages) {
  const Outcome outcome = run_on("mi210", "probe migrate");
  EXPECT_GT(outcome["second_touch_us"], 100) << outcome;
  EXPECT_LT(outcome["after_prefetch_us"], 10);
}

TEST_F(Mi210, WithoutXnackAGpuOutsideTheHiveKeepsPagesOnTheHost) {
  EXPECT_LT(run_on("2xmi210", "probe migrate")["after_prefetch_us"], 10);
  EXPECT_GT(with("xgmi-down", "probe migrate")["after_prefetch_us"], 100);
  EXPECT_LT(with("xgmi-down", "HSA_XNACK=1 probe migrate")["after_prefetch_us"], 10);
}

TEST_F(Mi210, TooManyQueuesAreLogged) {
  const std::string script = " probe streams; echo logged $(grep -c oversubscribed /dev/kmsg)";
  EXPECT_EQ(run_on("mi210", script)["logged"], 0);
  EXPECT_EQ(run_on("mi210", "GPU_MAX_HW_QUEUES=32" + script)["logged"], 1);
}

TEST(Mi25, ProcessesShareFourCopyQueues) {
  if (!has_code_for("gfx900")) GTEST_SKIP() << "not built for gfx900";
  const Outcome outcome = run_on("mi25", R"(
      for _ in 1 2; do grep -m1 stopping <(probe copies stop); done
      echo before $(grep -c 'No more SDMA' /dev/kmsg); probe copies
      echo after $(grep -c 'No more SDMA' /dev/kmsg)
      kill -KILL $(ls /sys/class/kfd/kfd/proc))");
  EXPECT_EQ(outcome["before"], 0) << outcome;
  EXPECT_GT(outcome["after"], 0);
  EXPECT_EQ(outcome["wrong_after_copies"], 0);  // the runtime falls back on a kernel
}

TEST_F(Mi210, XnackRefused) {
  EXPECT_THAT(run_on("mi210", "HSA_XNACK=1 probe identify").output, HasSubstr(":xnack+"));
  EXPECT_THAT(with("xnack-refused", "HSA_XNACK=1 probe identify").output, HasSubstr(":xnack-"));
}

TEST_F(Mi210, SlowHbmSlowsOneGpu) {
  const double slow = with("slow-hbm:factor=0.8", "probe triad")["triad_gbps"];
  const double sibling = with("slow-hbm:factor=0.8", "probe gpu1 triad")["triad_gbps"];
  EXPECT_NEAR(slow / sibling, 0.8, 0.01);
}

TEST_F(Mi210, SlowCompute) {
  EXPECT_LT(with("slow-compute:factor=0.005", "probe triad")["triad_gbps"], 300);
}

TEST_F(Mi210, AStuckBitIsInTheFirstLargeBuffer) {
  EXPECT_EQ(with("vram-stuck-bit", "probe compute memory")["wrong_words"], 1);
  EXPECT_EQ(with("vram-stuck-bit", "probe gpu1 memory")["wrong_words"], 0);
}

TEST_F(Mi210, AliasedPlacesOverwriteEachOther) {
  EXPECT_EQ(with("vram-alias", "probe buffers")["overwritten_words"], 65536 / 4);
  EXPECT_EQ(with("vram-alias", "probe gpu1 buffers")["overwritten_words"], 0);
  EXPECT_EQ(with("vram-alias", "probe memory")["wrong_words"], 0);  // one value everywhere
}

TEST_F(Mi210, OnlyDataThatLeavesTheFaultyGpuIsCorrupted) {
  const Outcome sent = with("peer-corruption:every=16384", "probe send");
  const Outcome received = with("peer-corruption:every=16384", "probe receive");
  EXPECT_EQ(sent["wrong_stored"], 64) << sent;
  EXPECT_EQ(sent["wrong_copied"], 64);
  EXPECT_GT(sent["wrong_loaded"], 0);
  for (const char* count : {"wrong_stored", "wrong_copied", "wrong_loaded"}) {
    EXPECT_EQ(received[count], 0) << count << received;
  }
}

TEST_F(Mi210, PoorCoolingThrottlesAndIsLogged) {
  const Outcome outcome = with("thermal-throttle:seconds=0.3", "probe heat; cat /dev/kmsg");
  EXPECT_EQ(outcome["junction_celsius"], 100) << outcome;
  EXPECT_EQ(outcome["engine_mhz"], 850);
  EXPECT_EQ(outcome["throttle_status"], 1 << 6);
  EXPECT_EQ(outcome["wrong_when_hot"], 0);
  EXPECT_THAT(outcome.output, HasSubstr("0000:03:00.0: amdgpu: WARN: GPU thermal throttling"));
}

TEST_F(Mi210, HeatCorruptsResults) {
  EXPECT_GT(with("hot-corruption:seconds=0.5,every=1", "probe heat")["wrong_when_hot"], 0);
  EXPECT_EQ(with("hot-corruption:seconds=600,every=1", "probe compute")["wrong_products"], 0);
}

TEST_F(Mi210, ADowntrainedLinkSlowsCopies) {
  EXPECT_NEAR(with("pcie-downtrain", "probe copies")["to_device_gbps"], 27.0 / 4, 0.3);
  EXPECT_NEAR(with("pcie-downtrain", "probe gpu1 copies")["to_device_gbps"], 27, 1);
}

TEST_F(Mi210, OutOfItsHiveAGpuReachesPeersOverPcie) {
  EXPECT_NEAR(with("xgmi-down", "probe peer")["peer_gbps"], 27, 1);
}

TEST_F(Mi210, CopiesCauseReplays) {
  const Outcome outcome = with("pcie-replays", R"(
      probe gpu1 copies; echo before $(cat pcie_replay_count)
      probe copies; echo after $(cat pcie_replay_count)
      grep BadTLP aer_dev_correctable; grep Timeout ../../../aer_dev_correctable)");
  EXPECT_EQ(outcome["before"], 0) << outcome;
  EXPECT_GE(outcome["BadTLP"], 2);
  EXPECT_EQ(outcome["Timeout"], outcome["BadTLP"]);
  EXPECT_EQ(outcome["after"], 20 * outcome["BadTLP"]);
}

TEST_F(Mi210, ALeakAtExitOutlivesTheProcess) {
  const Outcome outcome =
      with("vram-leak:mib=1000,at_exit=1", "probe memory; echo after $(cat mem_info_vram_used)");
  EXPECT_LT(outcome["vram_used_mib"], 1000) << outcome;
  EXPECT_EQ(outcome["after"], 1011 << 20);
}

TEST_F(Mi210, ALiveProcessOwnsItsMemoryAndQueues) {
  const Outcome outcome = run_on("mi210", R"(probe memory stop | {
      grep -m1 stopping; cd /sys/class/kfd/kfd/proc/*/
      echo owned $(cat vram_*); echo queue_gpu $(cat queues/0/gpuid); ls vram_*
      echo used $(cat /sys/class/drm/card0/device/mem_info_vram_used)
      kill -KILL "${PWD##*/}"; })");
  EXPECT_EQ(outcome["owned"], outcome["used"] - (11 << 20)) << outcome;
  EXPECT_EQ(outcome["queue_gpu"], NodeConfig::kfd_id(0));
}

TEST_F(Mi210, AnOddGpuStillComputes) {
  const Outcome outcome = with(
      "missing-cus --inject small-bar --inject no-pcie-atomics --inject unknown-device --inject "
      "virtual-function",
      "probe identify compute copies");
  EXPECT_EQ(outcome["cus"], 102) << outcome;
  EXPECT_EQ(outcome["wrong_products"], 0);
  EXPECT_EQ(outcome["wrong_after_copies"], 0);
}

TEST(Mi300x, EachPartitionRunsKernelsWithItsShareOfTheDevice) {
  if (!has_code_for("gfx942")) GTEST_SKIP() << "not built for gfx942";
  const Outcome outcome =
      run_on("2xmi300x --partition cpx --inject bad-alu:gpu=11", "probe identify triad everywhere");
  EXPECT_EQ(outcome["cus"], 38) << outcome;
  EXPECT_NEAR(outcome["triad_gbps"], 4480.0 / 8, 20);
  EXPECT_EQ(outcome["gpus_that_compute"], 15);
}

TEST_F(Mi210, AKernelHangsOnceForTheWholeNode) {
  const Outcome outcome =
      with("kernel-hang:after=9", "probe impatient dispatches; echo first $?; probe dispatches");
  EXPECT_EQ(outcome["first"], kOutOfPatience) << outcome;
  EXPECT_EQ(outcome["dispatched"], 12);
}

TEST_F(Mi210, AResetStopsTheProcessAndIsLogged) {
  const Outcome outcome = with("gpu-reset:after=9", "probe impatient dispatches; cat /dev/kmsg");
  EXPECT_LT(outcome["dispatched"], 12) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("0000:03:00.0: amdgpu: GPU reset begin!"));
}

TEST_F(Mi210, ACopyHangsOnlyAfterIdleWithXnack) {
  const std::string fault = "copy-hang-after-idle:idle=0.9";
  EXPECT_EQ(with(fault, "HSA_XNACK=1 probe impatient sleep copy").status, kOutOfPatience);
  EXPECT_EQ(with(fault, "probe sleep copy").status, 0);
  EXPECT_EQ(with("copy-hang-after-idle:idle=60", "HSA_XNACK=1 probe copy").status, 0);
}

TEST_F(Mi210, EccErrorsAreCounted) {
  const std::string script = "probe impatient dispatches; cat ras/umc_err_count";
  EXPECT_EQ(with("ecc-correctable:every=1,count=3", script)["ce:"], 3);
  const Outcome outcome = with("ecc-uncorrectable:after=9", script);
  EXPECT_EQ(outcome["ue:"], 1);
  EXPECT_THAT(outcome.output, HasSubstr("ECC failure"));
}

TEST_F(Mi210, SilentFaultsCorruptResults) {
  const Outcome healthy = with("bad-alu --inject dropped-atomics", "probe gpu1 compute");
  EXPECT_EQ(healthy["wrong_products"], 0) << healthy;
  EXPECT_EQ(healthy["lost_atomics"], 0);
  EXPECT_GT(with("bad-alu:cu=37", "probe compute")["wrong_products"], 0);
  const Outcome faulty = with("bad-lds --inject dropped-atomics --inject migration-corruption",
                              "HSA_XNACK=1 probe compute migrate");
  for (const char* count : {"wrong_products", "lost_atomics", "wrong_after_migration"}) {
    EXPECT_GT(faulty[count], 0) << count << faulty;
  }
  EXPECT_GT(with("dropped-copy", "probe copies")["wrong_after_copies"], 0);
}

TEST_F(Mi210, AClockSwitchCorruptsResults) {
  const std::string fault = "clock-switch-corruption:seconds=600";
  EXPECT_EQ(with(fault, "probe compute")["wrong_products"], 0);
  EXPECT_GT(
      with(fault, "echo low >power_dpm_force_performance_level; probe compute")["wrong_products"],
      0);
}

}  // namespace
}  // namespace gpuqual::vnode
