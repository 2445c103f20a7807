// A library that is loaded at run time, and stays loaded for as long as the process lasts.
#pragma once

#include <string>
#include <vector>

namespace gpuqual::monitor {

class SharedLibrary {
 public:
  // Takes the first of these files from LD_LIBRARY_PATH, else from the ROCm of this build, else
  // from the system. Throws std::runtime_error if none loads.
  explicit SharedLibrary(const std::vector<std::string>& file_names);

  // Throws std::runtime_error if the library lacks it.
  void* symbol(const char* name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace gpuqual::monitor

// Declares a member that has the name and the type of a function of the library's header.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `function`.
#define GPUQUAL_LOADED_FUNCTION(library, function) \
  decltype(&::function) function =                 \
      reinterpret_cast<decltype(&::function)>(library.symbol(#function))
// NOLINTEND(bugprone-macro-parentheses)
