#include "runner/user_tests/gtest_report.hpp"

#include <re2/re2.h>

#include <array>
#include <map>
#include <set>
#include <string_view>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

using XmlAttributes = std::map<std::string, std::string>;

// The entities that GoogleTest writes.
std::string xml_unescaped(std::string text) {
  static constexpr std::array<std::pair<const char*, const char*>, 8> kEntities = {
      {{"&lt;", "<"},
       {"&gt;", ">"},
       {"&quot;", "\""},
       {"&apos;", "'"},
       {"&#x0A;", "\n"},
       {"&#x0D;", "\r"},
       {"&#x09;", "\t"},
       {"&amp;", "&"}}};
  for (const auto& [entity, letter] : kEntities) {
    const std::string_view sought = entity;
    for (size_t at = text.find(sought); at != std::string::npos; at = text.find(sought, at + 1))
      text.replace(at, sought.size(), letter);
  }
  return text;
}

XmlAttributes xml_attributes_in(const std::string& text) {
  static const RE2 kAttribute(R"re(([^\s="]+)="([^"]*)")re", RE2::Latin1);
  XmlAttributes attributes;
  re2::StringPiece rest(text);
  for (std::string name, value; RE2::FindAndConsume(&rest, kAttribute, &name, &value);)
    attributes[name] = xml_unescaped(value);
  return attributes;
}

GtestCase begin_gtest_case(XmlAttributes attributes) {
  static const std::set<std::string> kOwn = {"name",       "classname",  "status", "result",
                                             "time",       "timestamp",  "file",   "line",
                                             "type_param", "value_param"};
  GtestCase test{.name = attributes["classname"] + "." + attributes["name"]};
  if (!attributes.contains("status")) {
    test.outcome = GtestCase::Outcome::kListed;
  } else if (attributes["status"] != "run") {
    test.outcome = GtestCase::Outcome::kNotRun;
  } else if (attributes["result"] == "skipped") {
    test.outcome = GtestCase::Outcome::kSkipped;
  }
  // Until version 1.8, properties were attributes.
  for (const auto& [name, value] : attributes) {
    if (!kOwn.contains(name)) test.properties.emplace_back(name, value);
  }
  return test;
}

}  // namespace

std::vector<GtestCase> parse_gtest_report(const std::string& xml) {
  static const RE2 kTag(R"((?s)<!\[CDATA\[.*?\]\]>|<(/?\w+)([^>]*)>)", RE2::Latin1);
  std::vector<GtestCase> tests;
  bool is_in_test = false;
  re2::StringPiece rest(xml);
  for (std::string tag, text; RE2::FindAndConsume(&rest, kTag, &tag, &text);) {
    if (tag == "testcase") tests.push_back(begin_gtest_case(xml_attributes_in(text)));
    if (tag == "testcase" || tag == "/testcase") is_in_test = tag[0] != '/' && !text.ends_with('/');
    if (!is_in_test) continue;
    GtestCase& test = tests.back();
    if (tag == "property") {
      XmlAttributes attributes = xml_attributes_in(text);
      test.properties.emplace_back(attributes["name"], attributes["value"]);
    } else if (tag == "failure" && test.outcome != GtestCase::Outcome::kFailed) {
      test.outcome = GtestCase::Outcome::kFailed;
      test.message = trimmed(xml_attributes_in(text)["message"]);
    } else if (tag == "skipped" && test.outcome != GtestCase::Outcome::kFailed) {
      // Without its file and line, tests that skip for one reason are listed together.
      const std::string message = xml_attributes_in(text)["message"];
      test.message = trimmed(message.substr(first_line(message).size()));
    }
  }
  return tests;
}

}  // namespace gpuqual
