// All that a gpuqual-suites process is told. Its parent sends it first, as one line on the channel.
#pragma once

#include "core/base/text_file.hpp"
#include "core/model/inventory.hpp"
#include "core/model/run_options.hpp"

namespace gpuqual {

constexpr const char* kSetupFlag = "--setup-from-parent";

struct CheckSetup {
  CheckOptions options;
  Inventory node;
  // As the run read them, so that all its processes agree whatever becomes of the files.
  std::optional<TextFile> config;
  std::optional<TextFile> baseline;
  bool run_is_passive = false;  // it puts no work on any GPU
  bool is_sacrificial = false;  // its parent is a check, for which it tries what may kill a process
};

GPUQUAL_DECLARE_JSON(CheckSetup);

}  // namespace gpuqual
