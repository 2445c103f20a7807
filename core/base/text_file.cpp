#include "core/base/text_file.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "core/base/console_marks.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/base/text_decoder.hpp"

namespace gpuqual {
namespace {

// One byte more than is allowed, so that an endless file ends too.
std::string first_bytes_of(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "re"), fclose);
  std::string bytes(kLargestTextFile + 1, '\0');
  if (file) bytes.resize(fread(bytes.data(), 1, bytes.size(), file.get()));
  if (!file || ferror(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }
  return bytes;
}

// People copy these files out of a build's log.
std::string as_plain_lines(std::string_view text) {
  std::string plain;
  for (size_t end = 0; (end = text.find_first_of("\r\n")) != text.npos;) {
    plain += without_console_marks(text.substr(0, end)) + '\n';
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  return plain + without_console_marks(text);
}

}  // namespace

TextFile read_text_file(const std::string& path) {
  if (path.empty()) throw std::invalid_argument("the file's name is empty");
  const std::string bytes = first_bytes_of(path);
  if (bytes.size() > kLargestTextFile) {
    throw std::runtime_error(
        fmt::format("{} is larger than the limit of {} MiB", path, kLargestTextFile >> 20));
  }
  std::string text = valid_utf8(TextDecoder().decode(bytes));
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error(
        path + " is not a text file in UTF-8, nor one in UTF-16 or UTF-32 with a byte-order mark");
  }
  text = as_plain_lines(text);
  // A copy that failed must not pass for a site without limits.
  if (trimmed(text).empty()) throw std::runtime_error(path + " is empty");
  return {std::filesystem::absolute(path), text};
}

GPUQUAL_JSON_FIELDS(TextFile, path, text)

}  // namespace gpuqual
