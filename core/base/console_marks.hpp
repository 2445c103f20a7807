// Takes off a line what terminals, browsers and Jenkins have added to it.
#pragma once

#include <string>
#include <string_view>

namespace gpuqual {

// Whether the text is all printable ASCII, as nearly every log line is.
bool is_plain(std::string_view text);

// Drops escape sequences, NULs and byte-order marks, and turns tabs, no-break spaces and curly
// apostrophes into their plain forms.
void strip_decoration(std::string_view line, std::string& plain);

// Each run of white space and line breaks, of whatever kind, becomes one space between words.
// Characters of no width are dropped.
std::string as_one_line(std::string_view text);

// A line as it was before a console showed it: without escape sequences, and without the time that
// Jenkins puts before it.
std::string without_console_marks(std::string_view line);

}  // namespace gpuqual
