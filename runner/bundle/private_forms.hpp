// What shows a piece of text to be private: its own form, or the words before it.
#pragma once

#include <string_view>
#include <vector>

namespace gpuqual::bundle {

enum class Private { kSecret, kHost, kUser, kAddress, kSerial };

struct PrivatePiece {
  Private what;
  std::string_view text;    // a part of what was searched
  bool is_told_by_context;  // so elsewhere it may stand where nothing gives it away
};

std::vector<PrivatePiece> find_private_pieces(std::string_view text);

// Of a variable, an option or a key, such as HF_TOKEN or --api-key.
bool names_a_secret(std::string_view name);

// A name that says nothing of a site, such as "root", and is a word of many a message.
bool is_common_name(std::string_view lower_case_name);

}  // namespace gpuqual::bundle
