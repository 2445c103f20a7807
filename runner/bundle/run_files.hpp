// Copies what belongs in a bundle out of a run's folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuqual::bundle {

// The files under `folder`, by their paths from there, sorted. Links are listed, not followed.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder);

// Throws unless `folder` holds a run, a hunt or a fleet's runs.
void require_run_in(const std::filesystem::path& folder);

// Only plain text files: a link may lead anywhere, and a core dump has the whole environment.
// Returns "NAME: why" for each of the others.
std::vector<std::string> copy_text_files(const std::filesystem::path& from,
                                         const std::filesystem::path& to);

}  // namespace gpuqual::bundle
