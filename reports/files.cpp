#include "reports/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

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

}  // namespace gpuqual
