// The judgement of a host's settings, on made-up trees.
#include <gmock/gmock.h>
#include <unistd.h>

#include "core/node/device_access.hpp"
#include "core/node/driver_version.hpp"
#include "suites/host/amd/host_settings.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(DriverVersion, IsTheModulesOrElseThatOfAMainlineKernel) {
  const auto of = [](TextMap versions) {
    return driver_version({.versions = std::move(versions)});
  };
  EXPECT_EQ(of({{"amdgpu", "6.8.5"}, {"kernel", "5.14.0-427.el9.x86_64"}}), (Version{6, 8, 5}));
  EXPECT_EQ(of({{"kernel", "5.15.0-150-generic"}}), (Version{5, 15, 0}));
  EXPECT_EQ(of({{"kernel", "5.14.0-427.13.1.el9_4.x86_64"}}), std::nullopt);
  EXPECT_EQ(of({{"kernel", "5.14.21-150500.55.49-default"}}), std::nullopt);
  EXPECT_EQ(of({{"amdgpu", "6.1.-5"}}), (Version{6, 1, 0}));
  EXPECT_EQ(of({{"amdgpu", "unknown"}}), std::nullopt);
  EXPECT_EQ(of({}), std::nullopt);
}

TEST(DriverVersion, OfTheRuntimeIsInItsLibrarysName) {
  const Scratch root;
  EXPECT_EQ(loaded_hip_version(root.path()), std::nullopt);
  root.write("proc/self/maps",
             "7f-80 r--p 0 fe:00 9 /opt/rocm-6.1.2/lib/libamdhip64.so.6.1.60102\n");
  EXPECT_EQ(loaded_hip_version(root.path()), (Version{6, 1, 60102}));
}

TEST(DriverVersion, MayLagByWhatAmdTests) {
  EXPECT_THAT(why_driver_is_too_old({5, 18, 13}, {6, 1}).value_or(""),
              HasSubstr("at least 5 releases"));
  EXPECT_FALSE(why_driver_is_too_old({6, 2, 4}, {6, 1}));
  EXPECT_TRUE(why_driver_is_too_old({6, 1, 5}, {6, 1}));
  EXPECT_FALSE(why_driver_is_too_old({6, 12, 12}, {7, 2}));
  EXPECT_TRUE(why_driver_is_too_old({6, 10, 5}, {7, 1}));
  EXPECT_THAT(why_driver_is_too_old({6, 10, 5}, {7, 2}).value_or(""), HasSubstr("at least 4 "));
  EXPECT_FALSE(why_driver_is_too_old({7, 3}, {5, 2}));
}

TEST(DriverParameters, DefaultsAndTheAdvisedWorkaroundAreHarmless) {
  EXPECT_THAT(harmful_parameters({{"ras_enable", "-1"},
                                  {"gpu_recovery", "-1"},
                                  {"bad_page_threshold", "-2"},
                                  {"vramlimit", "-1"},
                                  {"disable_cu", "(null)"},
                                  {"pcie_p2p", "Y"},
                                  {"runpm", "0"},
                                  {"ppfeaturemask", "0xffff3fff"}}),
              IsEmpty());
}

TEST(DriverParameters, HarmfulOnesAreNamedWithTheirValues) {
  for (const auto& [name, value] : {std::pair<std::string, std::string>{"ras_enable", "0"},
                                    {"ppfeaturemask", "0xffffffff"},
                                    {"ppfeaturemask", "4294967295"},
                                    {"ppfeaturemask", "0xfff7bffe"},
                                    {"pcie_p2p", "N"},
                                    {"sched_policy", "2"},
                                    {"disable_cu", "0.0.1"}}) {
    EXPECT_THAT(harmful_parameters({{name, value}}),
                ElementsAre(HasSubstr(std::string(name).append("=").append(value))));
  }
}

TEST(HostSettings, WhatIsAbsentIsOffAndWhatIsUnreadableIsUnknown) {
  const Scratch root;
  const Gpu gpu{.pci = "0000:03:00.0"};
  EXPECT_EQ(iommu_mode(gpu, root.path()), std::nullopt);
  EXPECT_EQ(numa_balancing(root.path()), std::nullopt);

  const std::string device = "sys/bus/pci/devices/0000:03:00.0/";
  root.write(device + "vendor", "0x1002\n");
  root.write("proc/sys/kernel/osrelease", "6.1.0\n");
  EXPECT_EQ(iommu_mode(gpu, root.path()), "off");
  EXPECT_EQ(numa_balancing(root.path()), 0U);

  std::filesystem::create_symlink(root / "group", root / (device + "iommu_group"));
  EXPECT_EQ(iommu_mode(gpu, root.path()), std::nullopt);
  root.write("group/type", "DMA-FQ\n");
  EXPECT_EQ(iommu_mode(gpu, root.path()), "DMA-FQ");
}

std::vector<std::string> mistakes_on_four_gpus(const TextMap& environment) {
  return environment_mistakes(environment, std::vector<Gpu>(4, {.gfx = "gfx90a"}));
}

TEST(UserEnvironment, MasksThatSelectWhatTheyNameAreFine) {
  for (const TextMap& environment : std::vector<TextMap>{
           {},
           {{"HIP_VISIBLE_DEVICES", "3,1"}, {"CUDA_VISIBLE_DEVICES", "7"}},
           {{"ROCR_VISIBLE_DEVICES", "2,3"}, {"HIP_VISIBLE_DEVICES", "1"}},
           {{"ROCR_VISIBLE_DEVICES", "0,1"},
            {"CUDA_VISIBLE_DEVICES", "0,1"},
            {"GPU_DEVICE_ORDINAL", "0,1"}},
           {{"ROCR_VISIBLE_DEVICES", "GPU-1f9de0957d137942"}, {"HIP_VISIBLE_DEVICES", "0"}},
           {{"HSA_OVERRIDE_GFX_VERSION", "9.0.10"}, {"GPU_MAX_HW_QUEUES", "8"}}}) {
    EXPECT_THAT(mistakes_on_four_gpus(environment), IsEmpty());
  }
}

TEST(UserEnvironment, EachMistakeIsExplained) {
  for (const auto& [environment, words] : std::vector<std::pair<TextMap, std::string>>{
           {{{"ROCR_VISIBLE_DEVICES", "2,3"}, {"CUDA_VISIBLE_DEVICES", "2,3"}},
            "CUDA_VISIBLE_DEVICES=2,3 leaves programs 0 GPUs: it chooses among the 2 GPUs"},
           {{{"ROCR_VISIBLE_DEVICES", ""}, {"HIP_VISIBLE_DEVICES", "0"}}, "leaves programs 0 GPUs"},
           {{{"HIP_VISIBLE_DEVICES", "0,4"}}, "leaves programs 1 GPU: this process has 4 GPUs"},
           {{{"HSA_OVERRIDE_GFX_VERSION", "10.3.0"}}, "gfx1030 code on GPU 0, which is gfx90a"},
           {{{"HSA_OVERRIDE_GFX_VERSION_1", "9.0.8"}}, "gfx908 code"},
           {{{"HSA_OVERRIDE_GFX_VERSION", "gfx90a"}}, "not a version"},
           {{{"HIP_LAUNCH_BLOCKING", "1"}, {"AMD_SERIALIZE_COPY", "0"}}, "wait for each command"},
           {{{"HSA_CU_MASK", "0:0-7"}}, "compute units"},
           {{{"GPU_MAX_HW_QUEUES", "64"}}, "24 hardware queues"}}) {
    EXPECT_THAT(mistakes_on_four_gpus(environment), ElementsAre(HasSubstr(words)));
  }
}

TEST(UserEnvironment, IsTheOneThatTheProcessStartedWith) {
  setenv("GPUQUAL_SET_LATER", "1", 1);
  const TextMap environment = starting_environment().value();
  EXPECT_FALSE(environment.contains("GPUQUAL_SET_LATER"));
  EXPECT_EQ(environment.at("PATH"), getenv("PATH"));
}

TEST(DeviceAccess, ARefusalNamesTheOwnerAndTheUsersGroups) {
  namespace fs = std::filesystem;
  const Scratch root;
  EXPECT_TRUE(why_no_access("/dev/kfd", root.path()).value().on_purpose);
  root.write("dev/kfd", "");
  EXPECT_FALSE(why_no_access("/dev/kfd", root.path()));

  fs::permissions(root.path(), fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  fs::permissions(root / "dev/kfd", fs::perms::owner_read | fs::perms::group_read);
  const auto ask_without_root = [&] {
    if (getuid() == 0 && setuid(65534) != 0) _exit(2);
    const AccessProblem problem = why_no_access("/dev/kfd", root.path()).value();
    fputs(problem.message.c_str(), stderr);
    _exit(problem.on_purpose ? 1 : 0);
  };
  EXPECT_EXIT(ask_without_root(), testing::ExitedWithCode(0),
              "mode 440 and group .+, and belongs to .+ with the groups .+");
}

}  // namespace
}  // namespace gpuqual::test
