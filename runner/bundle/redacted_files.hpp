// Takes a Redactor through whole files. JSON is changed string by string, so that it stays valid.
#pragma once

#include <filesystem>

#include "runner/bundle/redactor.hpp"

namespace gpuqual::bundle {

void learn_from_file(const std::filesystem::path& file, Redactor& redactor);
void write_redacted(const std::filesystem::path& from, const std::filesystem::path& to,
                    Redactor& redactor);

}  // namespace gpuqual::bundle
