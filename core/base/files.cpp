#include "core/base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <system_error>

#include "core/base/text.hpp"

namespace gpuqual {

void create_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot create the folder " + folder.string());
}

void write_whole(const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& write) {
  // Two processes that write the same report must not share a draft.
  const std::string draft = fmt::format("{}.{}.part", path.string(), getpid());
  try {
    std::ofstream file(draft);
    if (file) write(file);
    if (file) file.close();
    if (!file || std::rename(draft.c_str(), path.c_str()) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
    }
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

std::optional<std::string> read_text(const std::filesystem::path& file) {
  const int fd = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return std::nullopt;
  std::string text;
  std::array<char, 4096> chunk;
  ssize_t count = 0;
  while ((count = read(fd, chunk.data(), chunk.size())) > 0) text.append(chunk.data(), count);
  close(fd);
  return count < 0 ? std::nullopt : std::optional(trimmed(text));
}

std::optional<uint64_t> read_number(const std::filesystem::path& file) {
  return parse_number(read_text(file).value_or(""));
}

std::optional<int64_t> read_count(const std::filesystem::path& file) {
  return parse_count(read_text(file).value_or(""));
}

std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder) {
  std::error_code missing;
  std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(folder, missing),
                                             {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

}  // namespace gpuqual
