// Error counters, retired pages and the users of a GPU, on made-up trees.
#include <gmock/gmock.h>
#include <sys/socket.h>

#include "core/base/json.hpp"
#include "core/node/error_counters.hpp"
#include "core/node/gpu_users.hpp"
#include "runner/supervisor/ras_watch.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kMebibyte = 1 << 20;

class MadeUpGpu : public testing::Test {
 protected:
  MadeUpGpu() {
    root_.write(device_ + "vendor", "0x1002\n");
    std::filesystem::create_directories(root_ / "sys/bus/pci/devices");
    std::filesystem::create_directories(root_ / processes_);
    std::filesystem::create_symlink(root_ / device_, root_ / "sys/bus/pci/devices/0000:03:00.0");
  }

  OwnerlessVram ownerless() const { return read_ownerless_vram(gpu_, {gpu_}, root_.path()); }

  Scratch root_;
  std::string bridge_ = "sys/devices/pci0000:00/0000:00:01.1/";
  std::string device_ = bridge_ + "0000:03:00.0/";
  std::string processes_ = "sys/class/kfd/kfd/proc/";
  Gpu gpu_{.pci = "0000:03:00.0", .gfx = "gfx90a", .memory_bytes = 65536 * kMebibyte, .kfd_id = 77};
};

TEST_F(MadeUpGpu, AnUnreadableCounterIsUnknownAndXgmiErrorIsLeftAlone) {
  root_.write(device_ + "ras/umc_err_count", "ue: 1\nce: 20\nde: 3\n");
  root_.write(device_ + "ras/gfx_err_count", "Query currently inaccessible\n");
  root_.write(device_ + "ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : R\n");
  root_.write(device_ + "pcie_replay_count/a folder cannot be read", "");
  root_.write(device_ + "xgmi_error", "1\n");
  EXPECT_EQ(read_amdgpu_counters(gpu_, root_.path()), (ErrorCounts{{"umc.uncorrectable", 1},
                                                                   {"umc.correctable", 20},
                                                                   {"umc.deferred", 3},
                                                                   {"gfx.uncorrectable", {}},
                                                                   {"gfx.correctable", {}},
                                                                   {"memory.retired_pages", 1},
                                                                   {"pcie.replays", {}}}));
}

TEST_F(MadeUpGpu, ASuspendedGpuShowsOnlyWhatTheKernelCountsOnItsOwnPath) {
  root_.write(device_ + "ras/umc_err_count", "ue: 0\nce: 0\n");
  root_.write(device_ + "power/runtime_status", "suspended\n");
  root_.write(device_ + "aer_dev_fatal", "");
  root_.write(bridge_ + "aer_dev_correctable", "RxErr 2\nBadTLP 5\nTOTAL_ERR_COR 6\n");
  root_.write(bridge_ + "0000:04:00.0/aer_dev_correctable", "TOTAL_ERR_COR 9\n");
  EXPECT_THAT(read_amdgpu_counters(gpu_, root_.path()), IsEmpty());
  EXPECT_EQ(read_aer_counters(gpu_, root_.path()),
            (ErrorCounts{{"aer.0000:00:01.1.correctable", 6}, {"aer.0000:03:00.0.fatal", {}}}));
}

TEST_F(MadeUpGpu, RetiredPagesAreCountedByState) {
  EXPECT_FALSE(read_retired_pages(gpu_, root_.path()));
  root_.write(device_ + kRetiredPagesFile,
              "0x01 : 0x1000 : R\n0x02 : 0x1000 : R\n0x03 : 0x1000 : P\n0x04 : 0x1000 : F\n");
  const RetiredPages pages = read_retired_pages(gpu_, root_.path()).value();
  EXPECT_EQ(std::tuple(pages.reserved, pages.pending, pages.unreservable), std::tuple(2, 1, 1));
  root_.write(device_ + kRetiredPagesFile, "unavailable\n");
  EXPECT_FALSE(read_retired_pages(gpu_, root_.path()));
}

TEST_F(MadeUpGpu, TheThresholdFollowsTheDriverAndItsParameter) {
  const auto threshold = [&](const char* driver, const char* parameter) {
    const Inventory node{.versions = {{"amdgpu", driver}},
                         .amdgpu_parameters = {{"bad_page_threshold", parameter}}};
    return retirement_threshold(gpu_, node, root_.path());
  };
  EXPECT_EQ(threshold("6.8.5", "-1"), 655);
  EXPECT_EQ(threshold("6.16.6", "-1"), 128);
  EXPECT_EQ(threshold("6.16.6", "-2"), 655);
  EXPECT_EQ(threshold("6.8.5", "40"), 40);
  EXPECT_EQ(threshold("6.8.5", "0"), std::nullopt);
  const sysfs::Path device = sysfs::pci_device(gpu_.pci, root_.path());
  for (const auto& [part, number] :
       {std::pair{"major", "13"}, {"minor", "0"}, {"revision", "14"}}) {
    root_.write(device / "ip_discovery/die/0/MP0/0" / part, number);
  }
  EXPECT_EQ(threshold("6.16.6", "-1"), 256);
  EXPECT_EQ(threshold("7.2.0", "-1"), 128);
  gpu_.gfx = "gfx941";  // not in the table of architectures
  root_.write(device / "ip_discovery/die/0/MP0/0/revision", "6");
  EXPECT_EQ(threshold("6.16.6", "-1"), 128);
  EXPECT_FALSE(tells_page_states({.versions = {{"kernel", "6.1.0-18-amd64"}}}));
}

TEST_F(MadeUpGpu, AUserHasAQueueOrMemoryOnThisGpu) {
  root_.write(processes_ + "10/vram_77", "4096\n");
  root_.write(processes_ + "10/queues/0/gpuid", "78");
  EXPECT_THAT(read_gpu_users(gpu_, root_.path()), IsEmpty());
  root_.write(processes_ + "11/queues/0/gpuid", "77");
  root_.write(processes_ + "12/vram_77", std::to_string(900 * kMebibyte));
  root_.write("proc/11/comm", "python3\n");
  const std::vector<GpuUser> users = read_gpu_users(gpu_, root_.path());
  // In a container, process 11 is another.
  EXPECT_EQ(describe(users, root_.path()),
            "process 11 (by the host's count) with 1 queue and 0 MiB, "
            "process 12 (by the host's count) with 0 queues and 900 MiB");
  std::filesystem::create_directories(root_ / "proc/self/ns");
  std::filesystem::create_symlink("pid:[4026531836]", root_ / "proc/self/ns/pid");
  EXPECT_THAT(describe(users, root_.path()), HasSubstr("process 11 (python3)"));
}

TEST_F(MadeUpGpu, MemoryIsOwnerlessOnlyIfNoKindOfOwnerExplainsIt) {
  EXPECT_EQ(ownerless().bytes, std::nullopt);
  root_.write(device_ + "mem_info_vram_used", std::to_string(3000 * kMebibyte));
  EXPECT_EQ(ownerless().bytes, 3000 * kMebibyte);

  std::filesystem::create_directories(root_ / "proc/20/fd");
  for (const std::string fd : {"5", "6"}) {
    std::filesystem::create_symlink("/dev/dri/renderD128", root_ / ("proc/20/fd/" + fd));
    root_.write("proc/20/fdinfo/" + fd,
                "drm-pdev:\t0000:03:00.0\ndrm-client-id:\t4\ndrm-memory-vram:\t1024000 KiB\n");
  }
  EXPECT_EQ(ownerless().bytes, 2000 * kMebibyte);

  root_.write(device_ + "drm/card1/card1-DP-1/enabled", "enabled\n");
  EXPECT_THAT(ownerless().why_unknown, HasSubstr("display"));
  root_.write(processes_ + "11/queues/0/gpuid", "77");
  EXPECT_THAT(ownerless().why_unknown, HasSubstr("process 11"));
}

TEST_F(MadeUpGpu, AnAgentThatNeverLeavesHidesNoLeak) {
  root_.write(device_ + "mem_info_vram_used", std::to_string(3000 * kMebibyte));
  root_.write(processes_ + "11/queues/0/gpuid", "77");
  root_.write(processes_ + "11/vram_77", std::to_string(10 * kMebibyte));
  root_.write("proc/11/comm", "rdcd\n");
  EXPECT_EQ(ownerless().bytes, 2990 * kMebibyte);
  root_.write("proc/11/comm", "python3\n");
  EXPECT_EQ(ownerless().bytes, std::nullopt);
}

TEST(VramRelease, MemoryThatIsStillBeingWipedIsNoLeak) {
  int reads = 0;
  const auto falling = [&] { return OwnerlessVram{++reads < 3 ? 900 : 10}; };
  EXPECT_EQ(await_vram_release(falling, 100, 1min).bytes, 10);
  EXPECT_EQ(await_vram_release([] { return OwnerlessVram{900}; }, 100, 60ms).bytes, 900);
  EXPECT_GT(driver_vram_allowance({.memory_bytes = 24576 * kMebibyte}), 297'771'008);
}

// A watch whose monitor is the test.
class WatchedCounters : public testing::Test {
 protected:
  static std::array<int, 2> make_sockets() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    return ends;
  }

  Result check_that_ends_with(const ErrorCounts& counts) {
    const RasWatch::Mark mark = watch_.mark();
    watch_.refresh();
    EXPECT_FALSE(watch_.is_up_to_date());
    const Json request = Json::parse(far_.read_line(1min).value());
    far_.write_line(dump({{"id", request["id"]}, {"value", counts}}));
    link_.receive(1min);
    Result result{{"A.Check", 0}};
    watch_.add_changes(mark, result);
    return result;
  }

  std::vector<std::string> kinds() const {
    std::vector<std::string> found;
    for (const Finding& finding : recorder_.run().findings) found.push_back(finding.kind);
    return found;
  }

  std::array<int, 2> ends_ = make_sockets();
  LineStream near_{ends_[0]};
  LineStream far_{ends_[1]};
  MonitorLink link_{near_};
  Scratch folder_;
  std::ostringstream console_;
  Recorder recorder_{folder_.path(), Console(console_, std::nullopt)};
  RasWatch watch_{{.pci = "0000:03:00.0"}, link_, recorder_};
};

TEST_F(WatchedCounters, ARiseIsChargedToOneCheckAlsoAfterAReset) {
  EXPECT_EQ(check_that_ends_with({{"umc.correctable", 50}}).status, Status::kPass);
  EXPECT_EQ(check_that_ends_with({{"umc.correctable", 0}}).status, Status::kPass);
  const Result struck = check_that_ends_with({{"umc.correctable", 2}});
  EXPECT_EQ(struck.status, Status::kWarn);
  EXPECT_EQ(struck.notes.at("umc.correctable"), "+2");
  EXPECT_THAT(check_that_ends_with({{"umc.correctable", 2}}).notes, IsEmpty());
  EXPECT_THAT(kinds(), ElementsAre("ras-correctable"));
}

TEST_F(WatchedCounters, AFewReplaysAreOnlyNotedButAnUncorrectedErrorFails) {
  const std::string fatal = "aer.0000:00:01.1.fatal";
  check_that_ends_with({{kReplayCounter, 100}, {fatal, 0}});
  const Result few = check_that_ends_with({{kReplayCounter, 105}, {fatal, 0}});
  EXPECT_EQ(few.status, Status::kPass);
  EXPECT_EQ(few.notes.at(kReplayCounter), "+5");
  EXPECT_EQ(check_that_ends_with({{kReplayCounter, 110}, {fatal, 0}}).status, Status::kWarn);
  EXPECT_EQ(check_that_ends_with({{kReplayCounter, 110}, {fatal, 1}}).status, Status::kFail);
  EXPECT_THAT(kinds(), ElementsAre("pcie-replays", "pcie-aer"));
}

TEST_F(WatchedCounters, ACounterThatStopsAnsweringIsUnknownAndNotUnchanged) {
  check_that_ends_with({{"umc.correctable", 7}});
  const RasWatch::Mark mark = watch_.mark();
  EXPECT_EQ(check_that_ends_with({{"umc.correctable", {}}}).notes.at("error counters"),
            "not measured: could not read umc.correctable");
  EXPECT_EQ(watch_.changes_since(mark), std::nullopt);
  EXPECT_EQ(check_that_ends_with({{"umc.correctable", 7}}).status, Status::kPass);
}

TEST_F(WatchedCounters, AnErrorOnAGpuThatWasAsleepAtFirstIsStillReported) {
  check_that_ends_with({});
  check_that_ends_with({{"umc.uncorrectable", 1}});
  EXPECT_THAT(kinds(), ElementsAre("ras-uncorrectable"));
}

}  // namespace
}  // namespace gpuqual::test
