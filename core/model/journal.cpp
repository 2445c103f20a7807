#include "core/model/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <system_error>
#include <tuple>
#include <utility>

#include "core/base/console_marks.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/base/text_decoder.hpp"

namespace gpuqual {
namespace {

// A longer text is cut as it is read, unless it is a site's file.
constexpr size_t kLongestEventText = 64 << 10;
// A plan for 64 GPUs has under 100,000.
constexpr size_t kMostValuesInEvent = 500'000;
// What a console has added is taken off lines up to this length.
constexpr size_t kLongestMendedEvent = 2 << 20;

[[noreturn]] void throw_file_error(const char* action, const std::filesystem::path& path) {
  throw std::system_error(errno, std::generic_category(),
                          fmt::format("cannot {} {}", action, path.string()));
}

// False if another process has it. The lock goes with its process, however that ends.
bool lock_journal(int fd) { return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

// If a check takes the node down, the disk must already know its name. A passive one, which has no
// mode, cannot, and a health check must not wait for a slow disk.
bool must_reach_disk(const EventBody& body) {
  const auto* started = std::get_if<CheckStarted>(&body);
  return (started != nullptr && started->xnack) || std::holds_alternative<Resumed>(body);
}

// Checked on the raw line: a later schema may have changed any field.
void require_known_start(const Json& first) {
  if (!first.is_object() || first.value("type", "") != "run_started") {
    throw std::runtime_error("this is not the start of a gpuqual run");
  }
  if (const int schema = first.at("schema"); schema > kSchema) {
    throw std::runtime_error(fmt::format("schema {} needs a newer gpuqual", schema));
  }
}

bool is_sample_or_step(std::string_view line) {
  return (line.starts_with(R"({"type":"sample",)") || line.starts_with(R"({"type":"step",)")) &&
         line.ends_with('}');
}

// Where the JSON string that goes on at `at` has its closing quote, and where it can be cut so that
// about `most` bytes are left, in whole characters.
std::pair<size_t, size_t> end_and_cut_of_text(std::string_view line, size_t at, size_t most) {
  const size_t start = at;
  size_t cut = line.npos;
  while (at < line.size() && line[at] != '"') {
    const bool is_code = line[at] == '\\' && line.substr(at, 2) == "\\u";
    if (cut == line.npos && at - start >= most) {
      const std::string code = is_code ? lower_case(line.substr(at + 2, 2)) : "";
      const bool is_second_half = code >= "dc" && code <= "df";
      if (!is_second_half && ((line[at] & 0xc0) != 0x80 || at - start > most + 3)) cut = at;
    }
    at += is_code ? 6 : line[at] == '\\' ? 2 : 1;
  }
  at = std::min(at, line.size());
  return {at, std::min(cut, at)};
}

// Parsing and reporting copy each value many times over. Throws if the line has too many.
std::string with_texts_cut(std::string_view line, bool is_first) {
  std::string shorter;
  std::string_view last_text;
  size_t values = 0;
  for (size_t at = 0; at < line.size();) {
    const char letter = line[at++];
    shorter += letter;
    if ((letter == ',' || letter == '[' || letter == '{') && ++values > kMostValuesInEvent) {
      throw std::runtime_error(
          fmt::format("it has more than the limit of {} values", kMostValuesInEvent));
    }
    if (letter != '"') continue;
    const bool is_site_file = is_first && last_text == "text";
    const auto [end, cut] =
        end_and_cut_of_text(line, at, is_site_file ? line.size() : kLongestEventText);
    last_text = line.substr(at, cut - at);
    shorter.append(last_text).append(cut < end ? "…" : "").append(line.substr(end, 1));
    at = end + 1;
  }
  return shorter;
}

class JournalReader {
 public:
  JournalReader(std::filesystem::path path, Detail detail, const EventVisitor& visit)
      : path_(std::move(path)), detail_(detail), visit_(visit) {}

  void read(uintmax_t size) {
    std::ifstream file(path_, std::ios::binary);
    if (!file) throw_file_error("read", path_);
    TextDecoder decoder;
    for (std::string block(size_t{1} << 16, '\0'); size > 0 && file; size -= file.gcount()) {
      file.read(block.data(), std::min<uintmax_t>(block.size(), size));
      take_text(decoder.decode({block.data(), static_cast<size_t>(file.gcount())}));
      if (detail_ == Detail::kStart && started_) return;
    }
    // What could not be read may hold a failure.
    if (file.bad()) throw_file_error("read", path_);
    // After a power cut, a file can be longer than what reached the disk.
    line_.erase(line_.find_last_not_of('\0') + 1);
    take_line(/*may_be_torn=*/true);
    if (!started_) throw std::runtime_error(path_.string() + " holds no events");
  }

 private:
  void take_text(std::string_view text) {
    while (!text.empty()) {
      if (std::exchange(after_return_, false) && text.front() == '\n') text.remove_prefix(1);
      std::string_view piece = text.substr(0, text.find('\n'));
      piece = piece.substr(0, piece.find('\r'));
      line_ += piece;
      if (line_.size() > kLongestEvent) {
        throw error(fmt::format("it is longer than the limit of {} MiB", kLongestEvent >> 20));
      }
      if (piece.size() == text.size()) return;
      after_return_ = text[piece.size()] == '\r';
      text.remove_prefix(piece.size() + 1);
      take_line(/*may_be_torn=*/false);
      line_.clear();
      ++number_;
    }
  }

  void take_line(bool may_be_torn) try {
    if (detail_ == Detail::kOutcomes && started_ && is_sample_or_step(line_)) return;
    if (line_.size() > kLongestEventText) line_ = with_texts_cut(line_, /*is_first=*/!started_);
    Json json = parse_bounded(line_);
    if (json.is_discarded() && line_.size() <= kLongestMendedEvent) {
      const std::string mended = trimmed(printable(without_console_marks(line_)));
      if (mended.empty()) return;
      json = parse_bounded(mended);
    }
    if (json.is_discarded() && may_be_torn) return;
    if (json.is_discarded()) throw std::runtime_error("this is not JSON");
    if (!started_) require_known_start(json);
    Event event = json.get<Event>();
    upgrade_event(event, json);
    if (std::exchange(started_, true) && std::holds_alternative<RunStarted>(event.body)) {
      throw std::runtime_error("a second run begins here; give each a folder of its own");
    }
    visit_(event);
  } catch (const std::exception& cause) {
    throw error(cause.what());
  }

  std::runtime_error error(std::string_view problem) const {
    return std::runtime_error(fmt::format("{}, line {}: {}", path_.string(), number_, problem));
  }

  std::filesystem::path path_;
  Detail detail_;
  const EventVisitor& visit_;
  std::string line_;
  size_t number_ = 1;
  bool after_return_ = false;
  bool started_ = false;
};

}  // namespace

JournalWriter::JournalWriter(const std::filesystem::path& folder) : path_(folder / kJournalName) {
  create_folder(folder);
  fd_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
  if (fd_ < 0 && errno == EEXIST) {
    throw std::runtime_error(
        folder.string() +
        " already holds a run; choose another folder, or go on with it by `run --resume`");
  }
  if (fd_ < 0) throw_file_error("create", path_);
  lock_journal(fd_);
}

JournalWriter::JournalWriter(const std::filesystem::path& folder, GoOn)
    : path_(folder / kJournalName), fd_(open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC)) {
  if (fd_ < 0) throw_file_error("open", path_);
  try {
    if (!lock_journal(fd_)) {
      throw std::runtime_error("the run in " + folder.string() +
                               " is still going, in another process");
    }
    // Only a gpuqual run is ever changed.
    replay_of(folder, Detail::kStart)([](const Event&) {});
    mend_last_line();
  } catch (...) {
    close(fd_);
    throw;
  }
}

// Readers take a last line that is whole but for its newline, so that one must stay.
void JournalWriter::mend_last_line() {
  size_ = lseek(fd_, 0, SEEK_END);
  std::string tail;
  for (off_t start = size_; start > 0 && tail.find('\n') == std::string::npos;) {
    std::string block(std::min<off_t>(start, 1 << 16), '\0');
    start -= std::ssize(block);
    if (pread(fd_, block.data(), block.size(), start) != std::ssize(block)) {
      throw_file_error("read", path_);
    }
    tail.insert(0, block);
  }
  tail.erase(0, tail.rfind('\n') + 1);
  if (tail.empty()) return;
  size_ -= std::ssize(tail);
  tail.erase(tail.find_last_not_of('\0') + 1);
  const bool is_whole = Json::accept(tail);
  if (is_whole) size_ += std::ssize(tail);
  if (ftruncate(fd_, size_) != 0 || (is_whole && write(fd_, "\n", 1) != 1)) {
    throw_file_error("write", path_);
  }
  if (is_whole) ++size_;
}

JournalWriter::~JournalWriter() {
  close(fd_);
  // What holds no run must not keep the next one out.
  if (size_ == 0) unlink(path_.c_str());
}

void JournalWriter::append(const Event& event) {
  const std::string line = dump(event) + '\n';
  for (size_t done = 0; done < line.size();) {
    const ssize_t written = write(fd_, line.data() + done, line.size() - done);
    if (written < 0 && errno != EINTR) give_up();
    done += std::max<ssize_t>(written, 0);
  }
  const bool synced = !must_reach_disk(event.body) || fdatasync(fd_) == 0;
  // NFS tells of a full disk only now. Some file systems cannot sync at all.
  if (!synced && (errno == ENOSPC || errno == EDQUOT || errno == EIO)) give_up();
  size_ += std::ssize(line);
}

void JournalWriter::give_up() {
  const int cause = errno;
  // If this fails too, a torn line stays, which readers pass over.
  std::ignore = ftruncate(fd_, size_);
  errno = cause;
  throw_file_error("write", path_);
}

Replay replay_of(const std::filesystem::path& folder, Detail detail) {
  const auto path = folder / kJournalName;
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw std::system_error(error, "cannot read " + path.string());
  return [=](const EventVisitor& visit) { JournalReader(path, detail, visit).read(size); };
}

}  // namespace gpuqual
