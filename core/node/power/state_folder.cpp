#include "core/node/power/state_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "core/base/clock.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/model/pci_address.hpp"

namespace gpuqual {
namespace {

namespace fs = std::filesystem;

constexpr int kRecordVersion = 1;

// A holder that has just been killed takes a moment to let go.
constexpr Seconds kLockPatience = 500ms;

[[noreturn]] void throw_file_error(int error, const char* action, const fs::path& path) {
  const bool needs_root = error == EACCES && geteuid() != 0;
  throw std::system_error(
      error, std::generic_category(),
      fmt::format("{}cannot {} {}", needs_root ? "power control needs root: " : "", action,
                  path.string()));
}

void require_private_entry(const fs::path& path, bool may_be_sticky) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) throw_file_error(errno, "examine", path);
  const bool foreign = status.st_uid != 0 && status.st_uid != geteuid();
  const bool shared = !S_ISLNK(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 &&
                      !(may_be_sticky && (status.st_mode & S_ISVTX) != 0);
  if (foreign || shared) {
    throw std::runtime_error(fmt::format(
        "{} {}, so power settings are not safe there; correct that, or set GPUQUAL_STATE_DIR",
        path.string(), foreign ? "belongs to another user" : "can be written by other users"));
  }
}

// Whoever can write to a folder above could swap this one, unless it is sticky, as /tmp is. The
// same holds for the way to wherever a link points. Returns the path without links.
fs::path follow_private_route(const fs::path& route, fs::path walked, int& links_left) {
  for (const fs::path& part : route) {
    const fs::path from = walked;
    require_private_entry(walked /= part, true);
    if (!fs::is_symlink(walked)) continue;
    if (--links_left < 0) throw_file_error(ELOOP, "follow", walked);
    walked = follow_private_route(fs::read_symlink(walked), from, links_left);
  }
  return fs::canonical(walked);
}

fs::path private_folder(const fs::path& folder) {
  fs::path route = fs::absolute(folder);
  if (!route.has_filename()) route = route.parent_path();
  int links_left = 40;
  // First, or root would make a folder wherever another user's link points.
  const fs::path parent = follow_private_route(route.parent_path(), {}, links_left);
  if (mkdir(route.c_str(), 0755) != 0 && errno != EEXIST) throw_file_error(errno, "make", folder);
  fs::path resolved = follow_private_route(route.filename(), parent, links_left);
  require_private_entry(resolved, false);
  return resolved;
}

// If there is one: it may date from a time when the folder was open to others.
void require_private_file(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (!fs::exists(status)) return;
  require_private_entry(path, false);
  if (fs::is_regular_file(status)) return;
  throw std::runtime_error(path.string() + " is not a plain file, so it is not used; remove it");
}

// Writes `text`, if there is any, and waits for the disk.
void write_through(const fs::path& path, int flags, const std::string& text = "") {
  const int fd = open(path.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, 0644);
  errno = fd < 0 ? errno : ENOSPC;  // what a short write means
  const bool done = fd >= 0 &&
                    (text.empty() || write(fd, text.data(), text.size()) == std::ssize(text)) &&
                    fsync(fd) == 0;
  const int error = errno;
  if (fd >= 0) close(fd);
  if (!done) throw_file_error(error, "write", path);
}

PowerRecord parse_record(const std::string& text) {
  const Json json = Json::parse(text);
  if (json.at("version") != kRecordVersion) {
    throw std::runtime_error(fmt::format("it has version {}, and this gpuqual knows version {}",
                                         dump(json.at("version")), kRecordVersion));
  }
  PowerRecord record{json.at("boot_id"), json.at("pci"), json.at("stepless"), json.at("original")};
  if (full_pci_address(record.pci) != record.pci) {
    throw std::runtime_error("it names no PCI address");
  }
  if (record.original == PowerSettings()) throw std::runtime_error("it holds no settings");
  if (record.original.cap_watts.value_or(0) < 0 ||
      record.original.clock_limit_mhz.value_or(0) < 0) {
    throw std::runtime_error("it holds a negative setting");
  }
  return record;
}

}  // namespace

fs::path state_folder() {
  const char* chosen = getenv("GPUQUAL_STATE_DIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/run/gpuqual";
}

std::vector<std::string> recorded_packages(const fs::path& folder) {
  std::vector<std::string> packages;
  for (const fs::path& file : list_folder(folder)) {
    const std::string name = file.stem();
    if (file.extension() == ".json" && full_pci_address(name) == name) {
      packages.push_back(name);
    }
  }
  return packages;
}

PackageLock::PackageLock(const fs::path& folder, const std::string& package)
    : record_(private_folder(folder) / (package + ".json")) {
  // Never removed, or two runs could each lock a file of this name. Whoever can read it can lock
  // it.
  const fs::path file = fs::path(record_).replace_extension(".lock");
  require_private_file(file);
  lock_ = open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (lock_ < 0) throw_file_error(errno, "open", file);
  for (const auto began = Clock::now(); flock(lock_, LOCK_EX | LOCK_NB) != 0;) {
    const int error = errno;
    if (error == EWOULDBLOCK && since(began) < kLockPatience) {
      std::this_thread::sleep_for(10ms);
      continue;
    }
    close(lock_);
    if (error != EWOULDBLOCK) throw_file_error(error, "lock", file);
    throw PackageInUse("another run of gpuqual controls the power settings of " + package);
  }
}

PackageLock::~PackageLock() { close(lock_); }

std::optional<PowerRecord> PackageLock::read_record() const {
  require_private_file(record_);
  if (!fs::exists(record_)) return std::nullopt;
  try {
    return parse_record(read_text(record_).value_or(""));
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("{} cannot be used: {}. Check the GPU's settings by hand, then remove the file",
                    record_.string(), error.what()));
  }
}

void PackageLock::write_record(const PowerRecord& record) const {
  const Json json{{"version", kRecordVersion},
                  {"boot_id", record.boot_id},
                  {"pci", record.pci},
                  {"stepless", record.stepless},
                  {"original", record.original}};
  const fs::path draft = fs::path(record_).replace_extension(".new");
  fs::remove(draft);  // the record must not take on the owner and mode of an old one
  write_through(draft, O_WRONLY | O_CREAT | O_EXCL, dump(json, 2) + '\n');
  fs::rename(draft, record_);
  write_through(record_.parent_path(), O_RDONLY | O_DIRECTORY);
}

void PackageLock::remove_record() const {
  fs::remove(record_);
  write_through(record_.parent_path(), O_RDONLY | O_DIRECTORY);
}

}  // namespace gpuqual
