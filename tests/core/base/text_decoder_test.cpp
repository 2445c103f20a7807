// Bytes become text by their byte-order mark, and a bad one costs only its own character.
#include "core/base/text_decoder.hpp"

#include <gmock/gmock.h>

#include "core/base/text_file.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

using namespace std::string_literals;

std::string decoded(const std::vector<std::string>& blocks) {
  TextDecoder decoder;
  std::string text;
  for (const std::string& block : blocks) text += decoder.decode(block);
  return text += decoder.decode({});
}

TEST(TextDecoder, FollowsEachMark) {
  for (const std::string& bytes :
       {"ü!"s, "\xef\xbb\xbfü!"s, "\xff\xfe\xfc\0!\0"s, "\xfe\xff\0\xfc\0!"s,
        "\xff\xfe\0\0\xfc\0\0\0!\0\0\0"s, "\0\0\xfe\xff\0\0\0\xfc\0\0\0!"s}) {
    EXPECT_EQ(decoded({bytes}), "ü!");
  }
}

TEST(TextDecoder, JoinsACharacterThatLiesAcrossBlocks) {
  EXPECT_EQ(decoded({"\xfe\xff\xd8", "\x3d\xde", "\0"s}), "\U0001f600");
}

TEST(TextDecoder, ReplacesALoneSurrogateAndACutUnit) {
  EXPECT_EQ(decoded({"\xfe\xff\0x\xd8\x3d\0y\0"s}), "x\ufffdy\ufffd");
}

TEST(TextFile, ABadByteLeavesTheOtherCharactersAlone) {
  const Scratch folder;
  for (const std::string bad : {"\xff", "\x81"}) {
    folder.write("site.toml", "# " + bad + "\nsource = \"Müller\"\n");
    EXPECT_EQ(read_text_file(folder / "site.toml").text, "# \ufffd\nsource = \"Müller\"\n");
  }
}

TEST(TextFile, Utf16WithoutItsMarkIsRefusedWithTheCause) {
  const Scratch folder;
  folder.write("site.toml", "x\0=\0y\0"s);
  EXPECT_THAT([&] { read_text_file(folder / "site.toml"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("byte-order mark")));
}

}  // namespace

}  // namespace gpuqual::test
