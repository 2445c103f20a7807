// Root does what the records of power settings say, so nobody else may have a hand in them.
#include "core/node/power/state_folder.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

namespace fs = std::filesystem;

class StateFolder : public testing::Test {
 protected:
  ~StateFolder() override { umask(old_mask_); }

  void save(const std::string& folder = "state") const {
    const PackageLock lock(root_ / folder, kPackage);
    lock.read_record();
    lock.write_record({"boot", kPackage, false, {"auto"}});
  }

  void expect_refusal(const std::string& folder, const std::string& cause) const {
    EXPECT_THAT([&] { save(folder); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(cause)));
  }

  void make_folder(const std::string& name, mode_t mode) const {
    ASSERT_EQ(mkdir((root_ / name).c_str(), mode), 0);
  }

  unsigned mode_of(const std::string& path) const {
    return static_cast<unsigned>(fs::status(path).permissions());
  }

  std::string file(const char* extension) const { return root_ / "state/" + kPackage + extension; }

  static constexpr const char* kPackage = "0000:03:00.0";
  const Scratch root_;
  const mode_t old_mask_ = umask(0);
};

TEST_F(StateFolder, IsClosedToOthersWhateverTheUmaskOrAnOldDraft) {
  save("state/");
  std::ofstream(file(".new")) << "open to all";
  save();
  EXPECT_EQ(mode_of(root_ / "state"), 0755);
  EXPECT_EQ(mode_of(file(".json")), 0644);
  EXPECT_EQ(mode_of(file(".lock")), 0600);
}

TEST_F(StateFolder, FollowsNoLinkInPlaceOfAFile) {
  make_folder("state", 0755);
  root_.write("target", "untouched");
  for (const char* extension : {".lock", ".json"}) {
    fs::create_symlink(root_ / "target", file(extension));
    expect_refusal("state", "not a plain file");
    fs::remove(file(extension));
  }
  fs::create_symlink(root_ / "target", file(".new"));
  save();
  EXPECT_EQ(root_.read("target"), "untouched");
}

TEST_F(StateFolder, MayLieBehindLinksOnlyIfOthersCanChangeNoneOfThem) {
  make_folder("state", 0755);
  make_folder("open", 0777);
  fs::create_symlink("state", root_ / "safe");
  save("safe");
  EXPECT_TRUE(fs::exists(file(".json")));

  fs::create_symlink("../state", root_ / "open/hop");
  fs::create_symlink("open/hop", root_ / "unsafe");
  expect_refusal("unsafe", "open can be written by other users");
  expect_refusal("unsafe/new", "open can be written by other users");
  EXPECT_FALSE(fs::exists(root_ / "state/new"));

  fs::create_symlink("loop", root_ / "loop");
  expect_refusal("loop", "Too many levels");
}

TEST_F(StateFolder, TrustsNothingThatAnotherUserOwns) {
  save();
  make_folder("sticky", 01777);
  fs::create_symlink("../state", root_ / "sticky/link");
  for (const std::string& entry : {root_ / "sticky/link", file(".lock"), file(".json")}) {
    const uid_t other = geteuid() + 1;
    if (lchown(entry.c_str(), other, -1) != 0) GTEST_SKIP() << "only root can give a file away";
    expect_refusal("sticky/link", entry + " belongs to another user");
    ASSERT_EQ(lchown(entry.c_str(), geteuid(), -1), 0);
  }
  save("sticky/link");
}

}  // namespace
}  // namespace gpuqual::test
