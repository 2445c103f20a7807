// Finds host names, users, addresses, serial numbers and secrets in text, and replaces them.
// What one place reveals as private is removed everywhere, so all text is learnt from first.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runner/bundle/private_forms.hpp"

namespace gpuqual::bundle {

class Redactor {
 public:
  // Also its escaped spellings, and a host's short name and domain.
  void add(Private what, std::string_view value);
  void learn(std::string_view text);
  // In a command or a variable's value, any long run of letters and digits is taken for a secret.
  void learn_opaque_words(std::string_view text);

  // A value gets the same stand-in everywhere, such as "host-1". Stand-ins need no escaping.
  std::string redacted(std::string_view text);
  std::string stand_in(Private what, std::string_view value);

 private:
  struct Known {
    Private what;
    std::string value;  // that this is a spelling of
  };
  struct Span {
    size_t begin;
    size_t end;
    Known known;
  };

  void add_spelling(Private what, const std::string& spelling, const std::string& value);
  void add_host(const std::string& name);
  void find_known(std::string_view text, std::vector<Span>& spans) const;

  std::map<std::string, Known> spellings_;  // in lower case
  std::map<Private, std::map<std::string, size_t>> numbers_;
};

}  // namespace gpuqual::bundle
