// A TOML table that is read strictly. Every error names the file and the line.
#pragma once

#include <toml++/toml.h>

#include <memory>
#include <optional>
#include <vector>

#include "core/base/text_file.hpp"

namespace gpuqual {

struct Bounds {
  double lowest;
  double highest;
};

// A share of 1 would fail half of all healthy GPUs.
constexpr Bounds kSiblingShares{0, 0.999};

class Table {
 public:
  static constexpr int kDeepestNesting = 8;

  // Letter case counts only within quotes.
  static Table parse(const TextFile& file);

  // For a built-in table, which needs no errors that name a line.
  Json as_json() const;

  std::vector<std::string> keys() const;
  bool has(const std::string& key) const { return table_->contains(key); }
  void allow_only(const std::vector<std::string>& known) const;
  void require(const std::vector<std::string>& needed) const;
  // To be asked first: a later version may have any keys.
  void require_version_up_to(int newest) const;

  // Each gives none if the key is absent, and throws if its value is of another type or absurd.
  std::optional<std::string> text(const std::string& key) const;
  std::optional<bool> flag(const std::string& key) const;
  std::optional<double> number(const std::string& key, Bounds bounds) const;
  std::optional<int> integer(const std::string& key, Bounds bounds) const;
  std::optional<Table> table(const std::string& key) const;
  // One of `choices`, in any letter case.
  std::optional<std::string> choice(const std::string& key,
                                    const std::vector<std::string>& choices) const;

  // A single value counts as a list of one.
  std::vector<std::string> texts(const std::string& key) const;
  std::vector<int> integers(const std::string& key, Bounds bounds) const;
  std::vector<Table> tables(const std::string& key) const;

  // "site.toml:12", of the key if it is there, else of the table.
  std::string place(const std::string& key = {}) const;
  std::runtime_error error(const std::string& key, const std::string& problem) const;

 private:
  Table(std::string path, std::shared_ptr<const toml::table> table)
      : path_(std::move(path)), table_(std::move(table)) {}

  std::vector<const toml::node*> items(const std::string& key) const;
  std::string text_in(const toml::node& node, const std::string& key) const;
  double number_in(const toml::node& node, const std::string& key, Bounds bounds) const;
  int integer_in(const toml::node& node, const std::string& key, Bounds bounds) const;
  Table table_in(const toml::node& node, const std::string& key) const;
  std::string place_of(const toml::node& node) const;
  std::runtime_error misfit(const toml::node& node, const std::string& key,
                            const std::string& wanted) const;

  std::string path_;
  std::shared_ptr<const toml::table> table_;  // keeps the whole file's alive
};

}  // namespace gpuqual
