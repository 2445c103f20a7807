// Reads and writes of live attributes and the kernel log.
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "emulator/preload/interpose.hpp"
#include "emulator/preload/node_files.hpp"

namespace gpuqual::vnode {
namespace {

// Like /dev/kmsg, gives one record a call. At the end a blocking reader gets EOF, not a wait.
ssize_t read_log_record(int fd, char* buffer, size_t size) {
  const off_t position = lseek(fd, 0, SEEK_CUR);
  std::array<char, 8192> window{};
  const ssize_t got = syscall(SYS_pread64, fd, window.data(), window.size(), position);
  if (got < 0) return -1;
  if (got == 0) return fcntl(fd, F_GETFL) & O_NONBLOCK ? fail_with(EAGAIN) : 0;
  const std::string_view text(window.data(), got);
  size_t length = 0;
  do {
    length = std::min(text.find('\n', length), text.size() - 1) + 1;
  } while (length < text.size() && text[length] == ' ');
  if (length > size) return fail_with(EINVAL);
  lseek(fd, position + static_cast<off_t>(length), SEEK_SET);
  return static_cast<ssize_t>(text.copy(buffer, length));
}

// Acts on what has been written to `fd`, if it is the node's. Returns 0 or an errno.
int deliver(int fd) {
  const MarkedFile file = marked_file(fd);
  if ((file.mark != Mark::kStoredText && file.mark != Mark::kLogText) || file.size == 0) return 0;
  std::string text(file.size, '\0');
  if (pread(fd, text.data(), text.size(), 0) < 0 || ftruncate(fd, 0) != 0) return errno;
  lseek(fd, 0, SEEK_SET);
  if (file.mark == Mark::kStoredText) return store_attribute(this_node(), attribute_of(fd), text);
  this_node().log().from_user(text);
  return 0;
}

ssize_t after_write(int fd, ssize_t written) {
  const int error = written > 0 ? deliver(fd) : 0;
  return error != 0 ? fail_with(error) : written;
}

// Some streams have no descriptor, which is no error here.
int descriptor_of(FILE* stream) {
  const int saved = errno;
  const int fd = stream ? fileno(stream) : -1;
  errno = saved;
  return fd;
}

}  // namespace

// As in sysfs, a read from the start gets new text.
VNODE_INTERPOSE(ssize_t, read, int fd, void* buffer, size_t size) {
  const Mark mark = marked_file(fd).mark;
  if (mark == Mark::kLog) return read_log_record(fd, static_cast<char*>(buffer), size);
  if (mark == Mark::kShownText && lseek(fd, 0, SEEK_CUR) == 0) {
    if (const int error = refresh_text(fd, attribute_of(fd))) return fail_with(error);
  }
  return VNODE_NEXT(read)(fd, buffer, size);
}

VNODE_INTERPOSE(ssize_t, __read_chk, int fd, void* buffer, size_t size, size_t room) {
  return size > room ? VNODE_NEXT(__read_chk)(fd, buffer, size, room)
                     : interposed_read(fd, buffer, size);
}

VNODE_INTERPOSE(ssize_t, pread, int fd, void* buffer, size_t size, off_t offset) {
  if (offset == 0 && marked_file(fd).mark == Mark::kShownText) {
    if (const int error = refresh_text(fd, attribute_of(fd))) return fail_with(error);
  }
  return VNODE_NEXT(pread)(fd, buffer, size, offset);
}
VNODE_ALIAS(pread64, pread);

VNODE_INTERPOSE(ssize_t, write, int fd, const void* buffer, size_t size) {
  return after_write(fd, VNODE_NEXT(write)(fd, buffer, size));
}

VNODE_INTERPOSE(ssize_t, writev, int fd, const iovec* pieces, int count) {
  return after_write(fd, VNODE_NEXT(writev)(fd, pieces, count));
}

// What stdio writes cannot be seen until the stream is flushed or closed.
VNODE_INTERPOSE(int, fflush, FILE* stream) {
  const int result = VNODE_NEXT(fflush)(stream);
  const int error = result == 0 ? deliver(descriptor_of(stream)) : 0;
  if (error == 0) return result;
  stream->_flags |= _IO_ERR_SEEN;
  return fail_with(error);
}
VNODE_ALIAS(fflush_unlocked, fflush);

VNODE_INTERPOSE(int, fclose, FILE* stream) {
  const Mark mark = marked_file(descriptor_of(stream)).mark;
  const bool ours = mark == Mark::kStoredText || mark == Mark::kLogText;
  const int error = ours && interposed_fflush(stream) != 0 ? errno : 0;
  const int result = VNODE_NEXT(fclose)(stream);
  return error != 0 ? fail_with(error) : result;
}

}  // namespace gpuqual::vnode
