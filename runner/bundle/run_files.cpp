#include "runner/bundle/run_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>

#include "core/base/files.hpp"
#include "core/model/journal.hpp"

namespace gpuqual::bundle {
namespace {

namespace fs = std::filesystem;

bool has_run_within(const fs::path& folder, int depth) {
  std::error_code unreadable;
  if (is_regular_file(symlink_status(folder / kJournalName, unreadable)) ||
      is_regular_file(symlink_status(folder / "repro.json", unreadable))) {
    return true;
  }
  return depth > 0 && std::ranges::any_of(list_folder(folder), [&](const fs::path& entry) {
           return is_directory(symlink_status(entry, unreadable)) &&
                  has_run_within(entry, depth - 1);
         });
}

// A log may have a run of NULs from a crash, and colours.
bool is_text(std::string_view start) {
  const auto controls = std::ranges::count_if(
      start, [](char c) { return c > 0 && c < ' ' && c != '\x1b' && (c < '\a' || c > '\r'); });
  const auto others = std::ssize(start) - std::ranges::count(start, '\0');
  return !start.starts_with("\177ELF") && !start.starts_with("\x1f\x8b") && controls * 50 <= others;
}

// Why it was not copied, if so.
std::optional<std::string> copy_if_text(const fs::path& from, const fs::path& to) {
  const fs::file_status status = symlink_status(from);
  if (is_symlink(status)) return "it is a link";
  if (!is_regular_file(status)) return "it is not a plain file";
  const int fd = open(from.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return std::strerror(errno);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(fd, "rb"), std::fclose);
  if (!file) throw std::bad_alloc();
  std::string buffer(1 << 16, '\0');
  const auto next_block = [&] {
    const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) throw std::runtime_error("cannot read " + from.string());
    return std::string_view(buffer.data(), count);
  };
  std::string_view block = next_block();
  if (!is_text(block)) return "it is not text";
  create_folder(to.parent_path());
  write_whole(to, [&](std::ostream& out) {
    for (; !block.empty(); block = next_block()) out << block;
  });
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!is_directory(entry.symlink_status()))
      files.push_back(entry.path().lexically_relative(folder));
  }
  std::sort(files.begin(), files.end());
  return files;
}

void require_run_in(const fs::path& folder) {
  constexpr int kDeepestRun = 2;
  if (has_run_within(folder, kDeepestRun)) return;
  throw std::invalid_argument(
      fmt::format("{} holds no run: name the --out folder of `run`, `repro`, `watch` or `fleet`",
                  folder.string()));
}

std::vector<std::string> copy_text_files(const fs::path& from, const fs::path& to) {
  std::vector<std::string> left_out;
  for (const fs::path& file : files_under(from)) {
    if (const auto why = copy_if_text(from / file, to / file)) {
      left_out.push_back(file.string() + ": " + *why);
    }
  }
  return left_out;
}

}  // namespace gpuqual::bundle
