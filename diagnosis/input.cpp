// A file or standard input as blocks of UTF-8, whatever its compression and encoding.
#include "diagnosis/input.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/base/text.hpp"

namespace gpuqual::diagnosis {
namespace {

struct ForeignFormat {
  size_t offset;
  std::string_view magic;
  std::string_view problem;
};

constexpr ForeignFormat kForeignFormats[] = {
    {0, "\x28\xb5\x2f\xfd", "is compressed with zstd; pipe it through `zstd -dc`"},
    {0, "\3757zXZ", "is compressed with xz; pipe it through `xz -dc`"},
    {4, "1AY&SY", "is compressed with bzip2; pipe it through `bzip2 -dc`"},
    {0, "\x1f\x8b", "is compressed twice; pipe it through `gzip -dc`"},
    {0, "PK\3\4", "is a zip archive; unpack it first"},
    {257, "ustar", "is a tar archive; unpack it first"},
    {0, "LPKSHHRH", "is a binary journal; pipe it through `journalctl -k --file`"},
    {0, "\177ELF", "is a binary file (a program or a core dump), not a log or a trace"},
    {0, "%PDF-", "is a PDF file, not a log or a trace"},
};

// A log may hold a run of NULs from a crash, or some noise from a serial console.
bool looks_binary(std::string_view head) {
  const size_t nuls = std::ranges::count(head, '\0');
  const size_t controls = std::ranges::count_if(
      head, [](char c) { return c > 0 && c < ' ' && c != '\x1b' && (c < '\a' || c > '\r'); });
  return nuls == head.size() || controls * 25 > head.size() - nuls;
}

}  // namespace

void Input::Closer::operator()(gzFile_s* file) const { gzclose(file); }

Input::Input(const std::string& path_or_dash)
    : path_(path_or_dash),
      name_(path_or_dash == "-" ? "standard input" : printable(path_or_dash)),
      raw_(kBlockBytes, '\0') {
  const int fd = path_or_dash == "-" ? dup(STDIN_FILENO) : open(path_or_dash.c_str(), O_RDONLY);
  if (fd < 0) throw error(fmt::format("cannot be opened: {}", std::strerror(errno)));
  file_.reset(gzdopen(fd, "rb"));  // zlib passes anything but gzip through
  if (!file_) {
    close(fd);
    throw std::bad_alloc();
  }
  gzbuffer(file_.get(), 128 << 10);

  const std::string_view head = read_raw();
  for (const auto& [offset, magic, problem] : kForeignFormats) {
    if (head.substr(std::min(offset, head.size())).starts_with(magic)) throw error(problem);
  }
  is_database_ = head.starts_with("SQLite format 3");
  if (is_database_) {
    if (path_ != "-" && gzdirect(file_.get()) != 0 && std::filesystem::is_regular_file(path_))
      return;
    throw error("is a database; save it as a plain file, and name that");
  }
  block_ = decoder_.decode(head);
  if (head.size() < kBlockBytes && block_.find_first_not_of(" \t\r\n") == block_.npos) {
    require_uncut();
    throw error("is empty (reading the kernel log may need root)");
  }
  is_noisy_ = looks_binary(block_);
  if (is_noisy_ && block_.find("amdgpu") == block_.npos) {
    throw error("is a binary file, not a log or a trace");
  }
}

void Input::advance() { block_ = decoder_.decode(read_raw()); }

void Input::require_uncut() const {
  if (is_cut_) throw error("is truncated: its gzip data ends too soon");
}

std::runtime_error Input::error(std::string_view problem) const {
  return std::runtime_error(fmt::format("{} {}", name_, problem));
}

std::string_view Input::read_raw() {
  const int count = gzread(file_.get(), raw_.data(), kBlockBytes);
  const int cause = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO && cause == EISDIR) throw error("is a directory; name a file in it");
  if (status == Z_ERRNO) throw error(fmt::format("cannot be read: {}", std::strerror(cause)));
  is_cut_ = is_cut_ || status == Z_BUF_ERROR;
  if ((status != Z_OK && status != Z_BUF_ERROR) || count < 0)
    throw error("is corrupt: its gzip data cannot be unpacked");
  return {raw_.data(), static_cast<size_t>(count)};
}

}  // namespace gpuqual::diagnosis
