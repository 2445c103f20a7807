#include "runner/bundle/redacted_files.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <optional>
#include <set>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/journal.hpp"

namespace gpuqual::bundle {
namespace {

using TakeString = std::function<void(const std::string& key, std::string& text)>;

// gpuqual reads these back as words of its own, and a host may well be named "mi210" or "soak".
bool is_own_vocabulary(const std::string& key) {
  static const std::set<std::string> kKeys = {"type",         "status",
                                              "level",        "xnack",
                                              "severity",     "category",
                                              "kind",         "better",
                                              "steadiness",   "sleep_state",
                                              "verdict",      "sku",
                                              "gfx",          "deepest_sleep_state",
                                              "pci",          "package",
                                              "virtual_node", "started"};
  return kKeys.contains(key);
}

std::optional<Private> told_by_key(const std::string& key) {
  static const RE2 kSerial("(?i).*(serial|serial_?number|unique_?id|hive_id|uuid|guid)s?");
  static const RE2 kHost("(?i)(host|host_?name)s?");
  static const RE2 kUser("(?i)user|user_?name");
  if (RE2::FullMatch(key, kSerial)) return Private::kSerial;
  if (RE2::FullMatch(key, kHost)) return Private::kHost;
  if (RE2::FullMatch(key, kUser)) return Private::kUser;
  return names_a_secret(key) ? std::optional(Private::kSecret) : std::nullopt;
}

// In gpuqual's own files the keys are its schema, except for those that a check chooses.
void for_each_string(Json& json, const std::string& key, bool is_own, const TakeString& take) {
  if (json.is_string()) {
    if (!is_own || !is_own_vocabulary(key)) take(key, json.get_ref<std::string&>());
  } else if (json.is_array()) {
    // A command is an array of words, in which an option tells what its value is.
    std::string option;
    for (Json& item : json) {
      const std::string word = item.is_string() ? item.get<std::string>() : "";
      for_each_string(item, told_by_key(option) ? option : key, is_own, take);
      option = word.starts_with('-') && word.find('=') == word.npos ? word.substr(1) : "";
      if (!names_a_secret(option)) option.erase(0, option.find_first_not_of('-'));
    }
  } else if (json.is_object()) {
    const bool has_schema = is_own && key != "notes" && key != "lists";
    Json changed = Json::object();
    for (const auto& item : json.items()) {
      std::string name = item.key();
      for_each_string(item.value(), name, has_schema, take);
      if (!has_schema) take("", name);
      changed[name] = std::move(item.value());
    }
    json = std::move(changed);
  }
}

Json parse_if_json(std::string_view text) try {
  return parse_bounded(text);
} catch (const std::invalid_argument&) {
  return Json::value_t::discarded;
}

// Hands over each string of a JSON file, and each line of any other. `write` gets what they become.
void for_each_text(const std::filesystem::path& file, const TakeString& take,
                   const std::function<void(const std::string&)>& write) {
  constexpr uintmax_t kLargestParsed = 64 << 20;
  const std::string name = file.filename();
  const bool is_own = name == kJournalName || name == "command.json" || name == "repro.json" ||
                      name == "fleet.json";
  const auto as_json = [&](const std::string& text, int indent) {
    Json json = parse_if_json(text);
    if (!json.is_structured()) return false;
    for_each_string(json, "", is_own, take);
    write(dump(json, indent));
    return true;
  };
  if (name.ends_with(".json") && file_size(file) <= kLargestParsed &&
      as_json(read_text(file).value_or(""), 2)) {
    return;
  }
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    // These would hide a word: NULs, as in UTF-16, and the breaks that pages put into long words.
    std::erase(line, '\0');
    if (name.ends_with(".html")) RE2::GlobalReplace(&line, "<wbr>", "");
    if (line.starts_with('{') && as_json(line, -1)) continue;
    take("", line);
    write(line);
  }
  if (!lines.eof()) throw std::runtime_error("cannot read " + file.string());
}

}  // namespace

void learn_from_file(const std::filesystem::path& file, Redactor& redactor) {
  const bool is_fleets = file.filename() == "fleet.json";
  const auto learn = [&](const std::string& key, const std::string& text) {
    // Slurm's name for a node need not be its host name, and one that gave no report has no other.
    if (is_fleets && (key == "node" || key == "left_out") && text.find(' ') == text.npos)
      redactor.add(Private::kHost, text);
    if (const auto what = told_by_key(key)) redactor.add(*what, text);
    redactor.learn(text);
    if (key != "command" && key != "arguments" && key != "repeat") return;
    redactor.learn_opaque_words(text);
    // As one word of a command, a secret may have spaces and quotes.
    const size_t equals = text.find('=');
    if (equals < text.find(' ') && names_a_secret(text.substr(0, equals))) {
      redactor.add(Private::kSecret, text.substr(equals + 1));
    }
  };
  for_each_text(file, learn, [](const std::string&) {});
}

void write_redacted(const std::filesystem::path& from, const std::filesystem::path& to,
                    Redactor& redactor) {
  const auto redact = [&](const std::string& key, std::string& text) {
    const auto what = told_by_key(key);
    text = what && !text.empty() ? redactor.stand_in(*what, text) : redactor.redacted(text);
  };
  write_whole(to, [&](std::ostream& out) {
    for_each_text(from, redact, [&](const std::string& text) { out << text << '\n'; });
  });
}

}  // namespace gpuqual::bundle
