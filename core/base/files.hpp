// Files and folders. What cannot be made is an error that names it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace gpuqual {

// With its parents. One that exists is no error.
void create_folder(const std::filesystem::path& folder);

// The file appears whole or not at all.
void write_whole(const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& write);

// These give none for a file that is missing or fails on read, as any in sysfs can.
// Without surrounding white space.
std::optional<std::string> read_text(const std::filesystem::path& file);
std::optional<uint64_t> read_number(const std::filesystem::path& file);
std::optional<int64_t> read_count(const std::filesystem::path& file);

// The entries of a folder, sorted; none if it is missing.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

}  // namespace gpuqual
