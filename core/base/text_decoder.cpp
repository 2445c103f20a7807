#include "core/base/text_decoder.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/base/text.hpp"

namespace gpuqual {

std::string_view TextDecoder::take_byte_order_mark(std::string_view block) {
  using namespace std::string_view_literals;
  for (const auto& [mark, encoding] : {std::pair{"\xff\xfe\0\0"sv, "UTF-32LE"},
                                       {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                       {"\xff\xfe"sv, "UTF-16LE"},
                                       {"\xfe\xff"sv, "UTF-16BE"}}) {
    if (!block.starts_with(mark)) continue;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == reinterpret_cast<iconv_t>(-1)) {
      throw std::system_error(errno, std::generic_category(),
                              std::string("cannot decode ") + encoding);
    }
    converter_.reset(converter);
    unit_bytes_ = mark.size();
    return block.substr(mark.size());
  }
  constexpr std::string_view kUtf8Mark = "\ufeff";
  return block.substr(block.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

std::string_view TextDecoder::decode(std::string_view block) {
  const bool is_end = block.empty();
  if (!std::exchange(started_, true)) block = take_byte_order_mark(block);
  if (!converter_) return block;

  undecoded_ += block;
  text_.resize(kReplacementCharacter.size() * undecoded_.size());
  char* from = undecoded_.data();
  char* to = text_.data();
  size_t unread = undecoded_.size();
  size_t room = text_.size();
  while (iconv(converter_.get(), &from, &unread, &to, &room) == static_cast<size_t>(-1) &&
         (errno == EILSEQ || is_end)) {
    const size_t bad = std::min(unit_bytes_, unread);
    from += bad;
    unread -= bad;
    to += kReplacementCharacter.copy(to, room);
    room -= kReplacementCharacter.size();
  }
  undecoded_.erase(0, undecoded_.size() - unread);
  return {text_.data(), to};
}

}  // namespace gpuqual
