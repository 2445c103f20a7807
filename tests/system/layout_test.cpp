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
    {"core/base/", {}},
    {"core/model/", {"core/base/"}},
    {"core/profiles/", {"core/model/"}},
    {"core/node/", {"core/profiles/"}},
    {"core/judge/", {"core/profiles/"}},
    {"diagnosis/", {"core/model/"}},
    {"reports/", {"core/judge/"}},
    {"monitor/client/", {"core/node/"}},
    {"monitor/sources/", {"core/node/"}},
    {"monitor/server/", {"monitor/client/", "monitor/sources/"}},
    {"runner/", {"reports/", "diagnosis/", "monitor/client/"}},
    {"kernels/", {}},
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
        const bool is_generated = header.ends_with(".inc") && header.find('/') == std::string::npos;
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
