// A [[measurement]] of a site's configuration: a figure of the user's own tests.
#pragma once

#include <optional>
#include <string>

#include "core/model/result.hpp"

namespace gpuqual {

class Table;

struct FigureRule {
  std::string check;  // a name, a suite or a glob
  std::string name;
  std::optional<std::string> pattern;  // its group is the number; none for a GoogleTest property
  std::optional<std::string> unit;
  std::optional<Better> better;
  std::string place;  // "site.toml:12"
};

FigureRule read_figure_rule(const Table& table);

}  // namespace gpuqual
