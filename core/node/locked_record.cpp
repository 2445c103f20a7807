#include "core/node/locked_record.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "core/base/clock.hpp"
#include "core/base/files.hpp"

namespace gpuqual {
namespace {

namespace fs = std::filesystem;

// A holder that has just been killed takes a moment to let go.
constexpr Seconds kLockPatience = 500ms;

[[noreturn]] void throw_file_error(int error, const char* action, const fs::path& path) {
  const bool needs_root = error == EACCES && geteuid() != 0;
  throw std::system_error(
      error, std::generic_category(),
      fmt::format("{}cannot {} {}", needs_root ? "this needs root: " : "", action, path.string()));
}

void require_private_entry(const fs::path& path, bool may_be_sticky) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) throw_file_error(errno, "examine", path);
  const bool foreign = status.st_uid != 0 && status.st_uid != geteuid();
  const bool shared = !S_ISLNK(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 &&
                      !(may_be_sticky && (status.st_mode & S_ISVTX) != 0);
  if (foreign || shared) {
    throw std::runtime_error(fmt::format(
        "{} {}, so gpuqual's records are not safe there; correct that, or choose another folder",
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

}  // namespace

LockedRecord::LockedRecord(const fs::path& folder, const std::string& name,
                           const std::string& if_in_use)
    : record_(private_folder(folder) / (name + ".json")) {
  // It is never removed, or two runs could each lock a file of this name.
  const fs::path file = fs::path(record_).replace_extension(".lock");
  require_private_file(file);
  // Whoever can read it can lock it.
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
    throw RecordInUse(if_in_use);
  }
}

LockedRecord::~LockedRecord() { close(lock_); }

std::optional<std::string> LockedRecord::read() const {
  require_private_file(record_);
  if (!fs::exists(record_)) return std::nullopt;
  return read_text(record_).value_or("");
}

void LockedRecord::write(const std::string& text) const {
  const fs::path draft = fs::path(record_).replace_extension(".new");
  fs::remove(draft);  // the record must not take on the owner and mode of an old one
  write_through(draft, O_WRONLY | O_CREAT | O_EXCL, text);
  fs::rename(draft, record_);
  write_through(record_.parent_path(), O_RDONLY | O_DIRECTORY);
}

void LockedRecord::remove() const {
  fs::remove(record_);
  write_through(record_.parent_path(), O_RDONLY | O_DIRECTORY);
}

std::string boot_id(const fs::path& root) {
  return read_text(root / "proc/sys/kernel/random/boot_id").value_or("");
}

}  // namespace gpuqual
