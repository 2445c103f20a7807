// Making files and folders, with errors that name them.
#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace gpuqual {

// With its parents. One that exists is no error.
void create_folder(const std::filesystem::path& folder);

// The file appears whole or not at all.
void write_whole(const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& write);

}  // namespace gpuqual
