// A file or standard input as blocks of UTF-8, whatever its compression and encoding.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/text_decoder.hpp"

struct gzFile_s;

namespace gpuqual::diagnosis {

class Input {
 public:
  static constexpr size_t kBlockBytes = 1 << 20;

  // "-" is standard input. Throws if the input is unreadable, empty, or neither text nor a
  // database in a plain file.
  explicit Input(const std::string& path_or_dash);

  // The current block, at first the start of the input. Empty at the end.
  std::string_view block() const { return block_; }
  void advance();

  // SQLite reads such a file by itself.
  bool is_database() const { return is_database_; }
  const std::string& path() const { return path_; }

  // Whether it is mostly not text, and was let through only for the driver's lines in it.
  bool is_noisy() const { return is_noisy_; }

  // Whether its gzip data has ended too soon. The blocks then end where it does.
  bool is_cut() const { return is_cut_; }
  void require_uncut() const;

  // An error that names this input.
  std::runtime_error error(std::string_view problem) const;

 private:
  struct Closer {
    void operator()(gzFile_s* file) const;
  };

  std::string_view read_raw();

  std::string path_;
  std::string name_;
  std::unique_ptr<gzFile_s, Closer> file_;
  std::string raw_;
  TextDecoder decoder_;
  std::string_view block_;
  bool is_cut_ = false;
  bool is_database_ = false;
  bool is_noisy_ = false;
};

}  // namespace gpuqual::diagnosis
