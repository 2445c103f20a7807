#include "monitor/sources/amd/shared_library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "core/base/text.hpp"

namespace gpuqual::monitor {

SharedLibrary::SharedLibrary(const std::vector<std::string>& file_names) {
  const char* users_folders = getenv("LD_LIBRARY_PATH");
  std::vector<std::string> folders = split(users_folders != nullptr ? users_folders : "", ":");
  folders.emplace_back(GPUQUAL_ROCM_LIBRARY_DIR);
  folders.emplace_back();  // a bare name is the loader's to find
  std::string flaw;        // of a file that is there
  for (const std::string& folder : folders) {
    for (const std::string& name : file_names) {
      const std::filesystem::path file = std::filesystem::path(folder) / name;
      handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
      if (flaw.empty() && file.has_parent_path() && access(file.c_str(), F_OK) == 0)
        flaw = dlerror();
    }
  }
  if (!flaw.empty()) throw std::runtime_error(flaw);
  throw std::runtime_error(file_names.back() +
                           " is not installed, or its folder is not in LD_LIBRARY_PATH");
}

void* SharedLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) throw std::runtime_error(std::string("the library lacks ") + name);
  return found;
}

}  // namespace gpuqual::monitor
