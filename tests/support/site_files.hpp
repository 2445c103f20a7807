// What the tests of a site's files share.
#pragma once

#include <gmock/gmock.h>

#include "core/judge/site/site.hpp"

namespace gpuqual::test {

inline const std::string kVersion1 = GPUQUAL_SOURCE_DIR "/tests/system/release-1/site/";

inline const Gpu kMi210{.pci = "0000:03:00.0",
                        .sku = "mi210",
                        .gfx = "gfx90a",
                        .compute_units = 104,
                        .device_id = 0x740f};

inline Config config_of(const std::string& text) { return Config::parse({"site.toml", text}); }

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace gpuqual::test
