// What to say of the words on a command line that the parser has no place for.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace gpuqual::cli {

// Throws std::invalid_argument, with what was probably meant, unless it is a command or an option.
void require_known_command(const std::string& first_word);

// After the parser has refused them: the words in the order typed, and what an option should be.
std::string describe_unexpected(const CLI::App& parser);

}  // namespace gpuqual::cli
