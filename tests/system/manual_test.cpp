// The manual is in step with the code and with itself.
#include "tests/support/manual.hpp"

#include <regex>

#include "core/model/check_spec.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

const std::filesystem::path kManualRoot = GPUQUAL_SOURCE_DIR;

// What a link can name after its '#': each heading, in lower case and with hyphens.
std::set<std::string> anchors_of(const std::filesystem::path& page) {
  std::set<std::string> anchors;
  std::ifstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ') anchor += '-';
      if (std::isalnum(c) != 0 || c == '-' || c == '_')
        anchor += static_cast<char>(std::tolower(c));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

TEST(Manual, ListsEveryCheck) {
  const BuildDescription build = listed_build();
  std::vector<TableRow> rows;
  rows.reserve(build.checks.size());
  for (const CheckSpec& check : build.checks) {
    rows.push_back({'`' + check.name + '`', to_string(check.level), check.modes_text(),
                    check.purpose, '`' + std::string(check.finding) + '`'});
  }
  expect_table_in(kManualRoot / "docs/checks.md", rows);
}

TEST(Manual, EveryLinkLeadsSomewhere) {
  std::vector<std::filesystem::path> pages = {kManualRoot / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(kManualRoot / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry);
  }
  const std::regex link(R"(\]\(([^):# ]*)(?:#([^)]*))?\))");
  for (const std::filesystem::path& page : pages) {
    std::ifstream lines(page);
    for (std::string line; std::getline(lines, line);) {
      for (std::smatch found; std::regex_search(line, found, link); line = found.suffix()) {
        const auto target = found.length(1) == 0 ? page : page.parent_path() / found.str(1);
        EXPECT_TRUE(exists(target) && (!found[2].matched || anchors_of(target).contains(found[2])))
            << page << " links to " << found.str();
      }
    }
  }
}

}  // namespace
}  // namespace gpuqual::test
