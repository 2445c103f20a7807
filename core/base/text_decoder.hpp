// The one place where the bytes of a file become text.
#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>

namespace gpuqual {

// The byte-order mark of the first block gives the encoding, and is dropped. Without one the bytes
// are UTF-8, and pass through; printable() and valid_utf8() mend those that are not.
class TextDecoder {
 public:
  TextDecoder() = default;
  // For a text whose mark is known, and is not among its blocks.
  explicit TextDecoder(std::string_view mark) { decode(mark); }

  // An empty block ends the input. The UTF-8 is valid until the next call, and as long as `block`.
  std::string_view decode(std::string_view block);

 private:
  std::string_view take_byte_order_mark(std::string_view block);

  bool started_ = false;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};  // none for UTF-8
  size_t unit_bytes_ = 1;
  std::string undecoded_;  // a character may lie across two blocks
  std::string text_;
};

}  // namespace gpuqual
