// A bundle's summary, under the headings of the issue form of AMD's ROCm repositories.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/judge/run.hpp"

namespace gpuqual::bundle {

struct FormFacts {
  std::optional<Run> run;     // none if no journal can be read
  std::string run_folder;     // inside the bundle
  std::string conclusion;     // of a hunt
  bool is_from_here = false;  // the run was made on the machine that makes the bundle
  std::optional<std::string> os;
  std::optional<std::string> cpu;
  std::optional<std::string> rocm;
  std::string environment;
  std::vector<std::string> files;
  std::vector<std::string> left_out;
};

std::string issue_form(const FormFacts& facts);

}  // namespace gpuqual::bundle
