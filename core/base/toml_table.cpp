#include "core/base/toml_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/base/console_marks.hpp"
#include "core/base/json.hpp"
#include "core/base/spelling.hpp"
#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// Where the comment or the string that begins at `start` ends.
size_t end_of_comment_or_string(std::string_view text, size_t start) {
  const char quote = text[start];
  if (quote == '#') return std::min(text.find('\n', start), text.size());
  const std::string triple(3, quote);
  const bool is_long = text.substr(start, 3) == triple;
  for (size_t at = start + (is_long ? 3 : 1); at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (is_long && text.substr(at, 3) == triple) {
      return std::min(text.find_first_not_of(quote, at), text.size());
    } else if (!is_long && (text[at] == quote || text[at] == '\n')) {
      return at + 1;
    }
  }
  return text.size();
}

// Puts keys and words such as TRUE in lower case, and makes pasted no-break spaces plain. It also
// refuses deep nesting: the parser has no limit for dotted keys, and would run out of stack.
std::string fit_for_parser(const TextFile& file) {
  std::string text = file.text;
  int brackets = 0;
  int dots = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '#' || letter == '"' || letter == '\'')
      at = end_of_comment_or_string(text, at) - 1;
    if (letter >= 'A' && letter <= 'Z') text[at] += 'a' - 'A';
    if (text.compare(at, 2, "\u00a0") == 0) text.replace(at, 2, "  ");
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') --brackets;
    if (letter == '.') ++dots;
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (brackets > Table::kDeepestNesting || dots >= Table::kDeepestNesting) {
      throw std::runtime_error(fmt::format("{}:{}: nested deeper than the limit of {} levels",
                                           file.path, 1 + std::count(text.data(), &text[at], '\n'),
                                           Table::kDeepestNesting));
    }
  }
  return text;
}

std::string what_it_is(const toml::node& node) {
  if (node.is_string()) return "text in quotes";
  if (node.is_array()) return "a list";
  if (node.is_table()) return "a table";
  if (node.is_boolean()) return node.value_or(false) ? "true" : "false";
  if (node.is_integer()) return std::to_string(node.value_or(int64_t{0}));
  return node.is_number() ? fmt::format("{:#}", node.value_or(0.0)) : "a date or a time";
}

}  // namespace

Table Table::parse(const TextFile& file) {
  try {
    return {file.path, std::make_shared<toml::table>(toml::parse(fit_for_parser(file)))};
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(fmt::format("{}:{}: this is not valid TOML: {}", file.path,
                                         error.source().begin.line, error.description()));
  }
}

Json Table::as_json() const {
  std::ostringstream text;
  text << toml::json_formatter(*table_);
  return Json::parse(text.str());
}

std::vector<std::string> Table::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, value] : *table_) names.emplace_back(key.str());
  return names;
}

void Table::allow_only(const std::vector<std::string>& known) const {
  for (const std::string& key : keys()) {
    if (std::ranges::count(known, key) == 0) {
      throw error(key, unknown_name("key", key, known));
    }
  }
}

void Table::require(const std::vector<std::string>& needed) const {
  for (const std::string& key : needed) {
    if (!has(key)) throw error(key, fmt::format("'{}' is missing", key));
  }
}

void Table::require_version_up_to(int newest) const {
  if (const auto version = integer("version", {1, 1e9}); version > newest) {
    throw error("version", fmt::format("version {} needs a newer gpuqual; this one reads up to {}",
                                       *version, newest));
  }
}

std::optional<std::string> Table::text(const std::string& key) const {
  return has(key) ? std::optional(text_in(table_->at(key), key)) : std::nullopt;
}

std::optional<bool> Table::flag(const std::string& key) const {
  if (!has(key)) return std::nullopt;
  if (!table_->at(key).is_boolean()) throw misfit(table_->at(key), key, "true or false");
  return table_->at(key).value<bool>();
}

std::optional<double> Table::number(const std::string& key, Bounds bounds) const {
  return has(key) ? std::optional(number_in(table_->at(key), key, bounds)) : std::nullopt;
}

std::optional<int> Table::integer(const std::string& key, Bounds bounds) const {
  return has(key) ? std::optional(integer_in(table_->at(key), key, bounds)) : std::nullopt;
}

std::optional<Table> Table::table(const std::string& key) const {
  return has(key) ? std::optional(table_in(table_->at(key), key)) : std::nullopt;
}

std::optional<std::string> Table::choice(const std::string& key,
                                         const std::vector<std::string>& choices) const {
  const std::optional<std::string> given = text(key);
  if (!given) return std::nullopt;
  for (const std::string& known : choices) {
    if (lower_case(known) == lower_case(*given)) return known;
  }
  throw error(key, unknown_name(key, *given, choices));
}

std::vector<std::string> Table::texts(const std::string& key) const {
  return texts_of(items(key), [&](const toml::node* item) { return text_in(*item, key); });
}

std::vector<int> Table::integers(const std::string& key, Bounds bounds) const {
  return list_of<int>(items(key),
                      [&](const toml::node* item) { return integer_in(*item, key, bounds); });
}

std::vector<Table> Table::tables(const std::string& key) const {
  return list_of<Table>(items(key), [&](const toml::node* item) { return table_in(*item, key); });
}

std::string Table::place(const std::string& key) const {
  return place_of(!key.empty() && has(key) ? table_->at(key) : *table_);
}

std::runtime_error Table::error(const std::string& key, const std::string& problem) const {
  return std::runtime_error(place(key) + ": " + as_one_line(problem));
}

std::vector<const toml::node*> Table::items(const std::string& key) const {
  if (!has(key)) return {};
  const toml::array* list = table_->at(key).as_array();
  if (list == nullptr) return {&table_->at(key)};
  return list_of<const toml::node*>(*list, [&](const toml::node& item) { return &item; });
}

std::string Table::text_in(const toml::node& node, const std::string& key) const {
  constexpr size_t kLongestText = 1000;
  if (!node.is_string()) throw misfit(node, key, "text in quotes");
  // Names are pasted with no-break spaces, and a line break would begin a line of a report.
  std::string value = as_one_line(node.as_string()->get());
  if (value.empty() || value.size() > kLongestText) {
    throw error(key, fmt::format("'{}' must have from 1 to {} characters", key, kLongestText));
  }
  return value;
}

double Table::number_in(const toml::node& node, const std::string& key, Bounds bounds) const {
  const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
  if (value && *value >= bounds.lowest && *value <= bounds.highest) return *value;
  throw misfit(node, key,
               fmt::format("a number from {:.10g} to {:.10g}", bounds.lowest, bounds.highest));
}

int Table::integer_in(const toml::node& node, const std::string& key, Bounds bounds) const {
  if (!node.is_integer()) throw misfit(node, key, "a whole number");
  return static_cast<int>(number_in(node, key, bounds));
}

Table Table::table_in(const toml::node& node, const std::string& key) const {
  if (!node.is_table()) throw misfit(node, key, "a table");
  return {path_, {table_, node.as_table()}};
}

std::string Table::place_of(const toml::node& node) const {
  return fmt::format("{}:{}", path_, std::max<int>(1, node.source().begin.line));
}

std::runtime_error Table::misfit(const toml::node& node, const std::string& key,
                                 const std::string& wanted) const {
  return std::runtime_error(
      fmt::format("{}: '{}' must be {}, not {}", place_of(node), key, wanted, what_it_is(node)));
}

}  // namespace gpuqual
