// Saving, locking and restoring power settings.
#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/fake_device.hpp"

namespace gpuqual::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Lease : public testing::Test, public FakeDevice {
 protected:
  // As a killed run leaves it.
  void abandon_a_change() const { PowerLease(gpu, paths).apply({"low", {}, 180}); }

  std::string settings() const { return read(kLevel) + read(kCap); }
  bool has_record() const { return !recorded_packages(paths.state).empty(); }
  Recovery recover() const { return recover_package(kPci, paths); }

  const std::string original_ = settings();
  const std::string changed_ = "low\n180000000\n";
  const std::string record_ = "state/0000:03:00.0.json";
};

TEST_F(Lease, SavesBeforeAnyChangeAndRestores) {
  const PowerLease lease(gpu, paths);
  EXPECT_THAT(root.read(record_), HasSubstr("\"cap_watts\": 300"));
  EXPECT_EQ(lease.apply({"low", {}, 180}).settings, (PowerSettings{"low", {}, 180}));
  EXPECT_EQ(settings(), changed_);
  lease.restore();
  EXPECT_EQ(settings(), original_);
  EXPECT_FALSE(has_record());
}

TEST_F(Lease, RefusesToRaiseTheCap) {
  EXPECT_THROW(PowerLease(gpu, paths).apply({.cap_watts = 301}), std::invalid_argument);
  EXPECT_EQ(settings(), original_);
}

TEST_F(Lease, AbandonedSettingsAreRecoveredOnce) {
  abandon_a_change();
  EXPECT_EQ(recover().outcome, Recovered::kRestored);
  EXPECT_EQ(settings(), original_);
  EXPECT_EQ(recover().outcome, Recovered::kNothingLeft);
}

TEST_F(Lease, AbandonedSettingsAreNotTakenForOriginals) {
  abandon_a_change();
  EXPECT_EQ(PowerLease(gpu, paths).original().settings, (PowerSettings{"auto", {}, 300}));
}

TEST_F(Lease, NothingIsWrittenAfterAReboot) {
  abandon_a_change();
  boot("second");
  EXPECT_EQ(recover().outcome, Recovered::kByReboot);
  EXPECT_EQ(settings(), changed_);
  EXPECT_FALSE(has_record());
}

TEST_F(Lease, CoversTheWholePackage) {
  const PowerLease lease(gpu, paths);
  lease.apply({"low", {}, 180});
  const Gpu other_die{.pci = "0000:06:00.0", .gfx = "gfx90a", .package = kPci};
  EXPECT_THROW(PowerLease(other_die, paths), RecordInUse);
  EXPECT_EQ(recover().outcome, Recovered::kInUse);
  EXPECT_EQ(settings(), changed_);
}

TEST_F(Lease, OneSettingThatStaysKeepsTheRecordButNotTheOthers) {
  abandon_a_change();
  fs::remove(path(kLevel));
  const Recovery recovery = recover();
  EXPECT_EQ(recovery.outcome, Recovered::kFailed);
  EXPECT_THAT(recovery.message, HasSubstr(kLevel));
  EXPECT_EQ(read(kCap), "300000000\n");
  EXPECT_TRUE(has_record());
}

TEST_F(Lease, ABadRecordIsNamedAndNeverActedOn) {
  abandon_a_change();
  const std::pair<const char*, const char*> cases[] = {
      {"", "cannot be used"},
      {R"({"version": 1, "boot_id": "fir)", "cannot be used"},
      {R"({"version": 2})", "version 2"},
      {R"({"version": 1, "boot_id": "first", "pci": "../..", "stepless": true,
           "original": {"level": "auto"}})",
       "no PCI address"}};
  for (const auto& [text, cause] : cases) {
    root.write(record_, text);
    const Recovery recovery = recover();
    EXPECT_EQ(recovery.outcome, Recovered::kFailed) << text;
    EXPECT_THAT(recovery.message, AllOf(HasSubstr(record_), HasSubstr(cause)));
    EXPECT_THROW(PowerLease(gpu, paths), std::runtime_error);
    EXPECT_EQ(settings(), changed_);
  }
}

TEST_F(Lease, RefusesWhatOthersCanWrite) {
  abandon_a_change();
  for (const fs::path& entry : {root.path(), paths.state, root.path() / record_}) {
    fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
    EXPECT_THAT([&] { PowerLease(gpu, paths); },
                ThrowsMessage<std::runtime_error>(HasSubstr(entry.string() + " can be written")));
    EXPECT_EQ(recover().outcome, Recovered::kFailed);
    fs::permissions(entry, fs::perms::group_write, fs::perm_options::remove);
  }
  fs::permissions(paths.state, fs::perms::all | fs::perms::sticky_bit);
  EXPECT_EQ(recover().outcome, Recovered::kFailed);
  EXPECT_EQ(settings(), changed_);
}

TEST_F(Lease, RefusesAnotherUsersFolder) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a folder away";
  abandon_a_change();
  if (chown(paths.state.c_str(), 1, 1) != 0) GTEST_SKIP() << "there is no other user here";
  EXPECT_THAT(recover().message, HasSubstr("belongs to another user"));
  EXPECT_EQ(settings(), changed_);
}

}  // namespace
}  // namespace gpuqual::test
