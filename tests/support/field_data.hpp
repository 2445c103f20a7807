// Dumps and traces of real machines. They are read in place, and are no part of the repository.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace gpuqual::test {

// Empty without them.
inline std::filesystem::path field_data() {
  const char* folder = std::getenv("GPUQUAL_FIELD_DATA");
  return folder != nullptr ? folder : "";
}

}  // namespace gpuqual::test

#define SKIP_WITHOUT_FIELD_DATA() \
  if (::gpuqual::test::field_data().empty()) GTEST_SKIP() << "GPUQUAL_FIELD_DATA is not set"
