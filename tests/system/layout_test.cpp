// Holds the source to the table of folders in docs/architecture.md.
#include <gmock/gmock.h>

#include <regex>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace gpuqual::test {
namespace {

const std::filesystem::path kSourceRoot = GPUQUAL_SOURCE_DIR;

// What each folder may use besides itself, and so also what those may use.
const std::map<std::string, std::vector<std::string>> kMayUse = {
    {"gpuqual/", {}},
    {"core/base/", {}},
    {"core/model/", {"core/base/", "gpuqual/"}},
    {"core/profiles/", {"core/model/"}},
    {"core/node/", {"core/profiles/"}},
    {"core/judge/", {"core/profiles/"}},
    {"diagnosis/", {"core/model/"}},
    {"reports/", {"core/judge/"}},
    {"monitor/client/", {"core/node/"}},
    {"monitor/sources/", {"core/node/"}},
    {"monitor/server/", {"monitor/client/", "monitor/sources/"}},
    {"runner/", {"reports/", "diagnosis/", "monitor/client/"}},
    {"kernels/", {"gpuqual/"}},
    {"fixtures/", {"core/judge/", "monitor/client/", "kernels/"}},
    {"suites/", {"fixtures/"}},
    {"emulator/", {}}};

bool may_include(const std::string& folder, const std::string& header) {
  return header.starts_with(folder) ||
         std::ranges::any_of(kMayUse.at(folder),
                             [&](const std::string& used) { return may_include(used, header); });
}

// By path from the root.
std::map<std::string, std::string> sources_in(const std::string& folder) {
  std::map<std::string, std::string> sources;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kSourceRoot / folder)) {
    const std::string extension = entry.path().extension();
    if (extension != ".cpp" && extension != ".hpp" && extension != ".hip") continue;
    sources[entry.path().lexically_relative(kSourceRoot)] = read_text(entry.path()).value();
  }
  return sources;
}

std::vector<std::string> includes_of(const std::string& source, char opening) {
  std::vector<std::string> headers;
  for (const std::string& line : split(source, "\n")) {
    if (line.starts_with(std::string("#include ") + opening))
      headers.push_back(split(line, "\"<>").at(1));
  }
  return headers;
}

TEST(Layout, EachFolderIncludesOnlyWhatItMayUse) {
  for (const auto& [folder, used] : kMayUse) {
    for (const auto& [path, source] : sources_in(folder)) {
      for (const std::string& header : includes_of(source, '"')) {
        const bool is_generated = header.ends_with(".inc") && !exists(kSourceRoot / header);
        EXPECT_TRUE(is_generated || may_include(folder, header)) << path << " includes " << header;
      }
    }
  }
}

TEST(Layout, TheTableHasEveryFile) {
  for (const char* top : {"core", "monitor"}) {
    for (const auto& [path, source] : sources_in(top)) {
      const std::vector<std::string> parts = split(path, "/");
      EXPECT_TRUE(kMayUse.contains(parts[0] + '/' + parts[1] + '/')) << path;
    }
  }
}

TEST(Layout, NoTopicUsesAnother) {
  for (const auto& [path, source] : sources_in("suites")) {
    for (const std::string& header : includes_of(source, '"')) {
      if (!header.starts_with("suites/")) continue;
      EXPECT_EQ(split(header, "/").at(1), split(path, "/").at(1)) << path << " includes " << header;
    }
  }
}

TEST(Layout, TheWingThatJudgesHasNoGpuLibrary) {
  const std::regex gpu_library("^(hip|hsa|rocm|amd|cuda|nvml).*");
  for (const char* folder : {"core", "diagnosis", "reports", "monitor/client", "runner"}) {
    for (const auto& [path, source] : sources_in(folder)) {
      for (const std::string& header : includes_of(source, '<')) {
        EXPECT_FALSE(std::regex_match(header, gpu_library)) << path << " includes " << header;
      }
      for (const std::string& header : includes_of(source, '"')) {
        EXPECT_TRUE(!header.starts_with("gpuqual/") || header == "gpuqual/check_spec.hpp" ||
                    header == "gpuqual/measurement.hpp" || header.ends_with(".inc"))
            << path << " includes " << header << ", which brings HIP";
      }
    }
  }
}

// Each is a promise to sites. docs/sdk.md describes them.
TEST(Layout, TheSdkHasTheseHeaders) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(kSourceRoot / "gpuqual"))
    names.push_back(entry.path().filename());
  EXPECT_THAT(names, testing::UnorderedElementsAre("buffer.hpp", "check.hpp", "check_spec.hpp",
                                                   "comparison.hpp", "finding_kinds.inc", "hip.hpp",
                                                   "measurement.hpp", "timing.hpp"));
}

TEST(Layout, TheSdksHeadersNeedOnlyTheStandardLibraryAndHip) {
  const std::regex allowed(R"([a-z_]+|hip/\w+\.h|cuda_runtime\.h)");
  for (const auto& [path, source] : sources_in("gpuqual")) {
    for (const std::string& header : includes_of(source, '<'))
      EXPECT_TRUE(std::regex_match(header, allowed)) << path << " includes " << header;
  }
}

// The rest of core/ only tells a suite about the node, and about the limits that it should meet.
TEST(Layout, SuitesDeclareRunAndJudgeChecksThroughTheSdkAlone) {
  const std::regex machinery(
      "(gtest|gmock)/.*|fixtures/check/(registry|session).hpp|core/model/(event|journal).hpp|"
      "core/judge/(breaches|outcomes|ranking|run).hpp");
  for (const char* folder :
       {"suites", "fixtures/compare", "fixtures/links", "fixtures/workloads"}) {
    for (const auto& [path, source] : sources_in(folder)) {
      for (const char opening : {'"', '<'}) {
        for (const std::string& header : includes_of(source, opening))
          EXPECT_FALSE(std::regex_match(header, machinery)) << path << " includes " << header;
      }
    }
  }
  for (const std::string& line :
       split(read_text(kSourceRoot / "fixtures/check/check.hpp").value(), "\n")) {
    EXPECT_TRUE(line.empty() || line.starts_with("//") || line.starts_with("#include ") ||
                line == "#pragma once")
        << "fixtures/check/check.hpp adds to the SDK: " << line;
  }
}

TEST(Layout, TheSdksExampleIsShort) {
  const std::string example =
      read_text(kSourceRoot / "examples/site_check/scale_check.hip").value();
  EXPECT_LT(std::ranges::count(example, '\n'), 40);
  EXPECT_THAT(read_text(kSourceRoot / "docs/sdk.md").value(), testing::HasSubstr(example));
}

// A project that adds gpuqual as a subdirectory may have a `runner` or `kernels` of its own.
TEST(Layout, LibrariesAreInTheNamespace) {
  const std::regex library(R"((?:add|gpuqual)_library\(([^ )\n]+))");
  for (const auto& [folder, used] : kMayUse) {
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(kSourceRoot / split(folder, "/").at(0))) {
      if (entry.path().filename() != "CMakeLists.txt") continue;
      const std::string text = read_text(entry.path()).value();
      for (std::sregex_iterator found(text.begin(), text.end(), library), end; found != end;
           ++found)
        EXPECT_THAT(found->str(1), testing::ContainsRegex("^(gpuqual|vnode)(_|::)"))
            << entry.path();
    }
  }
}

TEST(Layout, OnlyTheProfilesNameATarget) {
  for (const auto& [folder, used] : kMayUse) {
    if (folder == "core/profiles/" || folder == "emulator/") continue;
    for (const auto& [path, source] : sources_in(folder)) {
      for (const char* start : {"\"gfx9", "\"gfx1", "\"sm_8", "\"sm_9"}) {
        EXPECT_EQ(source.find(start), std::string::npos) << path << " has " << start;
      }
    }
  }
}

}  // namespace

}  // namespace gpuqual::test
