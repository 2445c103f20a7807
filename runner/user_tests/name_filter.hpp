// --filter over names that may hold its own separators, as those of ctest's tests do.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuqual {

class NameFilter {
 public:
  // A text that is one of the `names` selects that alone. In any other, a piece between commas is
  // cut at colons, spaces and '-' only if it names nothing as a whole. Throws
  // std::invalid_argument, under the name of `option`, for a pattern that names nothing.
  NameFilter(const std::string& option, const std::string& text,
             const std::vector<std::string>& names);

  bool selects(const std::string& name) const;
  // A pattern that asks for none of these.
  std::optional<std::string> first_unused(const std::vector<std::string>& selected) const;

 private:
  std::optional<std::string> only_;
  std::vector<std::string> wanted_;
  std::vector<std::string> excluded_;
};

}  // namespace gpuqual
