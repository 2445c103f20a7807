#include "core/base/text_file.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "core/base/json.hpp"
#include "core/base/plain_text.hpp"
#include "core/base/text.hpp"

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

// Without a byte-order mark, the NULs in the first character tell: it is ASCII in any TOML file.
const char* encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  const auto nuls_at = [&](size_t first, size_t count) {
    return bytes.size() >= first + count &&
           bytes.substr(first, count) == "\0\0\0"sv.substr(0, count);
  };
  if (nuls_at(0, 2)) return "UTF-32BE";
  if (nuls_at(2, 2)) return "UTF-32LE";
  if (bytes.starts_with("\xfe\xff") || nuls_at(0, 1)) return "UTF-16BE";
  if (bytes.starts_with("\xff\xfe") || nuls_at(1, 1)) return "UTF-16LE";
  return "UTF-8";
}

std::optional<std::string> as_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0 ? std::optional(text.substr(0, text.size() - room)) : std::nullopt;
}

std::string with_plain_newlines(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

// People copy these files out of a build's log.
std::string without_marks_on_lines(std::string_view text) {
  std::string plain;
  for (size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
    plain += without_console_marks(text.substr(0, end)) + '\n';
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
  std::optional<std::string> text = as_utf8(bytes, encoding_of(bytes));
  if (!text) text = as_utf8(bytes, "WINDOWS-1252");
  if (!text || text->find('\0') != std::string::npos) {
    throw std::runtime_error(path + " is not a text file in UTF-8, UTF-16 or UTF-32");
  }
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (text->starts_with(kByteOrderMark)) text->erase(0, kByteOrderMark.size());
  text = without_marks_on_lines(with_plain_newlines(*text));
  // A copy that failed must not pass for a site without limits.
  if (trimmed(*text).empty()) throw std::runtime_error(path + " is empty");
  return {std::filesystem::absolute(path), *text};
}

GPUQUAL_JSON_FIELDS(TextFile, path, text)

}  // namespace gpuqual
