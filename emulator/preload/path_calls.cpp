// The C library's functions that take a path.
#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "emulator/preload/interpose.hpp"
#include "emulator/preload/node_files.hpp"

namespace gpuqual::vnode {

// Opening

VNODE_INTERPOSE(int, openat, int directory_fd, const char* given, int flags, mode_t mode) {
  const NodePath path(given, directory_fd, flags & O_NOFOLLOW ? Links::kIgnored : Links::kFollowed);
  if (const std::optional<int> fd = open_special(directory_fd, path, flags)) return *fd;
  return VNODE_NEXT(openat)(directory_fd, path, flags, mode);
}
VNODE_ALIAS(openat64, openat);
VNODE_ALIAS(__openat_2, openat);
VNODE_ALIAS(__openat64_2, openat);

VNODE_INTERPOSE(int, open, const char* path, int flags, mode_t mode) {
  return interposed_openat(AT_FDCWD, path, flags, mode);
}
VNODE_ALIAS(open64, open);
VNODE_ALIAS(__open_2, open);
VNODE_ALIAS(__open64_2, open);

VNODE_INTERPOSE(int, creat, const char* path, mode_t mode) {
  return interposed_open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}
VNODE_ALIAS(creat64, creat);

VNODE_INTERPOSE(FILE*, fopen, const char* given, const char* mode) {
  const NodePath path(given, AT_FDCWD, Links::kFollowed);
  const int flags =
      (std::strpbrk(mode, "wa+") ? O_RDWR : O_RDONLY) | (std::strchr(mode, 'e') ? O_CLOEXEC : 0);
  const std::optional<int> fd = open_special(AT_FDCWD, path, flags);
  if (!fd) return VNODE_NEXT(fopen)(path, mode);
  return *fd < 0 ? nullptr : fdopen(*fd, mode);
}
VNODE_ALIAS(fopen64, fopen);

VNODE_INTERPOSE(FILE*, freopen, const char* path, const char* mode, FILE* stream) {
  if (!NodePath(path, AT_FDCWD, Links::kFollowed).is_moved()) {
    return VNODE_NEXT(freopen)(path, mode, stream);
  }
  FILE* const opened = interposed_fopen(path, mode);
  if (!opened) return nullptr;
  FILE* const reopened = VNODE_NEXT(freopen)("/dev/null", mode, stream);
  if (reopened) dup2(fileno(opened), fileno(reopened));
  std::fclose(opened);
  return reopened;
}
VNODE_ALIAS(freopen64, freopen);

VNODE_INTERPOSE(DIR*, opendir, const char* path) {
  return VNODE_NEXT(opendir)(NodePath(path, AT_FDCWD, Links::kFollowed));
}

VNODE_INTERPOSE(int, scandir, const char* path, void* list, void* filter, void* compare) {
  return VNODE_NEXT(scandir)(NodePath(path), list, filter, compare);
}
VNODE_ALIAS(scandir64, scandir);

VNODE_INTERPOSE(int, chdir, const char* path) {
  return VNODE_NEXT(chdir)(NodePath(path, AT_FDCWD, Links::kFollowed));
}

// Status

// A glibc before 2.33 exports no fstatat to pass this on to.
VNODE_INTERPOSE(int, fstatat, int directory_fd, const char* given, struct stat* status, int flags) {
  const NodePath path(given, directory_fd);
  const int result = static_cast<int>(
      syscall(SYS_newfstatat, directory_fd, static_cast<const char*>(path), status, flags));
  if (result == 0) disguise(*status);
  return result;
}
VNODE_ALIAS(fstatat64, fstatat);

VNODE_INTERPOSE(int, stat, const char* path, struct stat* status) {
  return interposed_fstatat(AT_FDCWD, path, status, 0);
}
VNODE_ALIAS(stat64, stat);

VNODE_INTERPOSE(int, lstat, const char* path, struct stat* status) {
  return interposed_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
VNODE_ALIAS(lstat64, lstat);

VNODE_INTERPOSE(int, fstat, int fd, struct stat* status) {
  return fd < 0 ? fail_with(EBADF) : interposed_fstatat(fd, "", status, AT_EMPTY_PATH);
}
VNODE_ALIAS(fstat64, fstat);

// Libraries that were built against a glibc before 2.33 call these four.
VNODE_INTERPOSE(int, __xstat, int /*version*/, const char* path, struct stat* status) {
  return interposed_stat(path, status);
}
VNODE_ALIAS(__xstat64, __xstat);

VNODE_INTERPOSE(int, __lxstat, int /*version*/, const char* path, struct stat* status) {
  return interposed_lstat(path, status);
}
VNODE_ALIAS(__lxstat64, __lxstat);

VNODE_INTERPOSE(int, __fxstat, int /*version*/, int fd, struct stat* status) {
  return interposed_fstat(fd, status);
}
VNODE_ALIAS(__fxstat64, __fxstat);

VNODE_INTERPOSE(int, __fxstatat, int /*version*/, int directory_fd, const char* path,
                struct stat* status, int flags) {
  return interposed_fstatat(directory_fd, path, status, flags);
}
VNODE_ALIAS(__fxstatat64, __fxstatat);

VNODE_INTERPOSE(int, statx, int directory_fd, const char* path, int flags, unsigned mask,
                struct statx* status) {
  const int result =
      VNODE_NEXT(statx)(directory_fd, NodePath(path, directory_fd), flags, mask, status);
  if (result != 0 || mark_in(status->stx_mode) == Mark::kNone) return result;
  struct stat plain {};
  plain.st_mode = status->stx_mode;
  plain.st_size = static_cast<off_t>(status->stx_size);
  disguise(plain);
  status->stx_mode = plain.st_mode;
  status->stx_size = plain.st_size;
  status->stx_rdev_major = major(plain.st_rdev);
  status->stx_rdev_minor = minor(plain.st_rdev);
  return 0;
}

VNODE_INTERPOSE(int, faccessat, int directory_fd, const char* given, int mode, int flags) {
  const NodePath path(given, directory_fd);
  if (mode & (R_OK | W_OK)) {
    const int wish = mode & W_OK ? O_WRONLY : O_RDONLY;
    if (const int error = permission_error(marked_file(directory_fd, path), path, wish)) {
      return fail_with(error);
    }
  }
  return VNODE_NEXT(faccessat)(directory_fd, path, mode, flags);
}

VNODE_INTERPOSE(int, access, const char* path, int mode) {
  return interposed_faccessat(AT_FDCWD, path, mode, 0);
}

VNODE_INTERPOSE(int, eaccess, const char* path, int mode) {
  return interposed_faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}
VNODE_ALIAS(euidaccess, eaccess);

// `ls -l` asks for these.
VNODE_INTERPOSE(ssize_t, getxattr, const char* path, const char* name, void* value, size_t size) {
  return VNODE_NEXT(getxattr)(NodePath(path), name, value, size);
}

VNODE_INTERPOSE(ssize_t, lgetxattr, const char* path, const char* name, void* value, size_t size) {
  return VNODE_NEXT(lgetxattr)(NodePath(path), name, value, size);
}

VNODE_INTERPOSE(ssize_t, listxattr, const char* path, char* list, size_t size) {
  return VNODE_NEXT(listxattr)(NodePath(path), list, size);
}

VNODE_INTERPOSE(ssize_t, llistxattr, const char* path, char* list, size_t size) {
  return VNODE_NEXT(llistxattr)(NodePath(path), list, size);
}

// Links

VNODE_INTERPOSE(ssize_t, readlinkat, int directory_fd, const char* path, char* text, size_t size) {
  return VNODE_NEXT(readlinkat)(directory_fd, NodePath(path, directory_fd), text, size);
}

VNODE_INTERPOSE(ssize_t, readlink, const char* path, char* text, size_t size) {
  return interposed_readlinkat(AT_FDCWD, path, text, size);
}
VNODE_ALIAS(__readlink_chk, readlink);

VNODE_INTERPOSE(char*, realpath, const char* given, char* buffer) {
  const NodePath path(given);
  // dlsym may find an old realpath that takes no null buffer; this name has one version.
  char* const resolved = canonicalize_file_name(path);
  if (!resolved) return nullptr;
  if (path.is_moved() && std::string_view(resolved).starts_with(node_directory() + "/")) {
    const char* const inside = resolved + node_directory().size();
    std::memmove(resolved, inside, std::strlen(inside) + 1);
  }
  if (!buffer) return resolved;
  const bool fits = std::strlen(resolved) < PATH_MAX;
  if (fits) std::memcpy(buffer, resolved, std::strlen(resolved) + 1);
  std::free(resolved);
  if (!fits) errno = ENAMETOOLONG;
  return fits ? buffer : nullptr;
}
VNODE_ALIAS(__realpath_chk, realpath);

}  // namespace gpuqual::vnode
