// The pages name only checks and findings that exist.
#include <gmock/gmock.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/model/finding.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

std::vector<std::string> between_backticks(const std::string& text) {
  const std::vector<std::string> pieces = split(" " + text, "`");
  std::vector<std::string> quoted;
  for (size_t i = 1; i < pieces.size(); i += 2) quoted.push_back(pieces[i]);
  return quoted;
}

std::string page(const std::string& name) {
  return read_text(GPUQUAL_SOURCE_DIR "/docs/" + name).value();
}

std::set<std::string> listed_checks() {
  std::set<std::string> names;
  const Json build = Json::parse(gpuqual({"list", "--json"}).output);
  for (const Json& check : build["checks"]) names.insert(check["name"].get<std::string>());
  return names;
}

TEST(FieldFailures, EachOfThe47IsDetectedBySomethingThatExistsOrIsOutOfReach) {
  const std::set<std::string> checks = listed_checks();
  int rows = 0;
  for (const std::string& line : split(page("field-failures.md"), "\n")) {
    // Number, failure, checks, findings, remark.
    const std::vector<std::string> cells = split(line, "|");
    if (cells.size() != 5 || !parse_number(trimmed(cells[0]))) continue;
    SCOPED_TRACE(line);
    EXPECT_EQ(trimmed(cells[0]), std::to_string(++rows));
    EXPECT_THAT(cells[1], testing::HasSubstr("](https://"));
    for (const std::string& name : between_backticks(cells[2])) EXPECT_TRUE(checks.contains(name));
    for (const std::string& kind : between_backticks(cells[3])) EXPECT_NE(find_kind(kind), nullptr);
    EXPECT_NE(between_backticks(cells[2] + cells[3]).empty(),
              cells[4].find("**Out of reach:** ") == std::string::npos);
  }
  EXPECT_EQ(rows, 47);
}

TEST(HostPage, HasEveryHostAndRasCheck) {
  const std::vector<std::string> quoted = between_backticks(page("host.md"));
  for (const std::string& name : listed_checks()) {
    if (name.starts_with("Host.") || name.starts_with("Ras.")) {
      EXPECT_THAT(quoted, testing::Contains(name));
    }
  }
}

}  // namespace
}  // namespace gpuqual::test
