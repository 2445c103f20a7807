#include "runner/user_tests/name_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "core/model/check_spec.hpp"

namespace gpuqual {
namespace {

bool names_one_of(const std::string& pattern, const std::vector<std::string>& names) {
  return std::ranges::any_of(names,
                             [&](const std::string& name) { return names_check(pattern, name); });
}

}  // namespace

NameFilter::NameFilter(const std::string& option, const std::string& text,
                       const std::vector<std::string>& names) {
  if (std::ranges::count(names, text) > 0) {
    only_ = text;
    return;
  }
  std::vector<std::string>* list = &wanted_;
  const auto add = [&](const auto& self, std::string piece, size_t depth) -> void {
    if (piece.starts_with('-')) {
      list = &excluded_;
      piece.erase(0, 1);
    }
    if (piece.empty()) return;
    if (names_one_of(piece, names)) return list->push_back(piece);
    if (depth == 0) {
      for (const std::string& part : split(piece, ": ")) self(self, part, 1);
      return;
    }
    // GoogleTest's "Copy.*-Copy.Big".
    for (size_t dash = piece.find('-'); dash != std::string::npos;
         dash = piece.find('-', dash + 1)) {
      if (!names_one_of(piece.substr(0, dash), names)) continue;
      list->push_back(piece.substr(0, dash));
      return self(self, piece.substr(dash), depth);
    }
    throw std::invalid_argument(fmt::format("{}: {}", option, unknown_name("test", piece, names)));
  };
  for (const std::string& piece : split(text, ",")) add(add, trimmed(piece), 0);
}

bool NameFilter::selects(const std::string& name) const {
  if (only_) return name == *only_;
  const auto matches = [&](const std::string& pattern) { return names_check(pattern, name); };
  return (wanted_.empty() || std::ranges::any_of(wanted_, matches)) &&
         std::ranges::none_of(excluded_, matches);
}

std::optional<std::string> NameFilter::first_unused(
    const std::vector<std::string>& selected) const {
  for (const std::string& pattern : wanted_) {
    if (!names_one_of(pattern, selected)) return pattern;
  }
  return std::nullopt;
}

}  // namespace gpuqual
