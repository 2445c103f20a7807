// Reading a file that people edit, on any system.
#pragma once

#include <string>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

struct TextFile {
  std::string path;
  std::string text;
};
GPUQUAL_DECLARE_JSON(TextFile);

constexpr size_t kLargestTextFile = 1 << 20;

// The text is UTF-8 with plain newlines, whatever the file's encoding, and the path is absolute.
// Throws if the file is unreadable, too large, empty or not text.
TextFile read_text_file(const std::string& path);

}  // namespace gpuqual
