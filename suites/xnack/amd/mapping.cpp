#include "suites/xnack/amd/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

namespace gpuqual {
namespace {

[[noreturn]] void throw_errno(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

std::span<uint64_t> map_words(void* at, size_t count, int flags, int fd = -1) {
  void* address = mmap(at, count * sizeof(uint64_t), PROT_READ | PROT_WRITE, flags, fd, 0);
  if (address == MAP_FAILED && errno == ENOMEM) throw std::bad_alloc();
  if (address == MAP_FAILED) throw_errno("cannot map memory");
  return {static_cast<uint64_t*>(address), count};
}

}  // namespace

ScratchFile::ScratchFile(std::span<const uint64_t> contents)
    : file_(tmpfile(), fclose), size_(contents.size()) {
  if (!file_ || fwrite(contents.data(), sizeof(uint64_t), size_, file_.get()) != size_ ||
      fflush(file_.get()) != 0) {
    throw_errno("cannot write a file in " P_tmpdir);
  }
}

std::vector<uint64_t> ScratchFile::read() const {
  std::vector<uint64_t> words(size_);
  const auto bytes = static_cast<ssize_t>(size_ * sizeof(uint64_t));
  if (pread(fd(), words.data(), bytes, 0) != bytes) throw_errno("cannot read a file in " P_tmpdir);
  return words;
}

Mapping::Mapping(size_t count) : words_(map_words(nullptr, count, MAP_PRIVATE | MAP_ANONYMOUS)) {}

Mapping::Mapping(const ScratchFile& file, int sharing)
    : words_(map_words(nullptr, file.size(), sharing, file.fd())) {}

Mapping::~Mapping() { munmap(words_.data(), words_.size_bytes()); }

void Mapping::remap(std::span<uint64_t> pages) {
  map_words(pages.data(), pages.size(), MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED);
}

}  // namespace gpuqual
