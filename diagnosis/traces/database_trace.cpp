// The SQLite files of rocprofv3 (rocpd) and of rocprof v1. They are only read.
#include <fmt/format.h>
#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "core/base/text.hpp"
#include "diagnosis/traces/readers.hpp"
#include "diagnosis/traces/table.hpp"

namespace gpuqual::diagnosis {
namespace {

class ProfilerDatabase {
 public:
  // An absolute path is never taken for a URI.
  explicit ProfilerDatabase(const std::filesystem::path& path)
      : steps_left_(kStepsAtLeast + file_size(path) / kBytesPerStep) {
    sqlite3* opened = nullptr;
    const int status =
        sqlite3_open_v2(absolute(path).c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
    database_.reset(opened);
    if (status != SQLITE_OK) throw BadTrace(sqlite3_errstr(status));
    // A view is a program, and that of a damaged file need not end.
    sqlite3_progress_handler(
        opened, kOperationsPerStep,
        [](void* left) { return (*static_cast<uint64_t*>(left))-- == 0 ? 1 : 0; }, &steps_left_);
  }

  std::vector<std::string> tables_like(const char* pattern) {
    const Statement query =
        prepare("SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name GLOB ?1");
    sqlite3_bind_text(query.get(), 1, pattern, -1, SQLITE_STATIC);
    std::vector<std::string> names;
    while (step(query)) names.emplace_back(text_of(query, 0));
    return names;
  }

  // False if the table has no columns for GPU work.
  bool read(const std::string& name, TraceBuilder& trace) {
    const std::unique_ptr<char, decltype(&sqlite3_free)> sql(
        sqlite3_mprintf("SELECT * FROM \"%w\"", name.c_str()), sqlite3_free);
    const Statement query = prepare(sql.get());
    TableRow row(sqlite3_column_count(query.get()));
    for (int i = 0; i < std::ssize(row); ++i) row[i] = sqlite3_column_name(query.get(), i);
    WorkTable table(row);
    if (!table.has_gpu_work()) return false;
    while (step(query)) {
      for (int i = 0; i < std::ssize(row); ++i) {
        if (table.uses_column(i)) row[i] = text_of(query, i).substr(0, kKeptNameBytes);
      }
      table.add(row, trace);
    }
    return true;
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  static constexpr int kOperationsPerStep = 10'000;
  static constexpr uint64_t kStepsAtLeast = 1000;
  static constexpr uint64_t kBytesPerStep = 50;

  BadTrace last_error() const { return BadTrace(printable(sqlite3_errmsg(database_.get()))); }

  Statement prepare(const char* sql) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database_.get(), sql, -1, &prepared, nullptr) != SQLITE_OK) {
      throw last_error();
    }
    return {prepared, sqlite3_finalize};
  }

  bool step(const Statement& query) {
    const int status = sqlite3_step(query.get());
    if (status == SQLITE_INTERRUPT) throw BadTrace("one of its views does not end");
    if (status != SQLITE_ROW && status != SQLITE_DONE) throw last_error();
    return status == SQLITE_ROW;
  }

  static std::string_view text_of(const Statement& query, int column) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(query.get(), column));
    return text != nullptr ? text : "";
  }

  uint64_t steps_left_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

}  // namespace

Trace read_database_trace(const Input& input) try {
  // The tables of kernels and of copies. rocpd's views stay the same as its tables change; its
  // bare tables, without names, serve for a file that has lost the views.
  constexpr std::pair<const char*, const char*> kLayouts[] = {{"kernels", "memory_copies"},
                                                              {"rocpd_kernel_dispatch", ""},
                                                              {"rocpd_kernel_dispatch_*", ""},
                                                              {"A", "COPY"},
                                                              {"OPS", "COPY"}};
  ProfilerDatabase database(input.path());
  TraceBuilder trace;
  for (const auto& [kernels, copies] : kLayouts) {
    bool has_kernels = false;
    for (const std::string& table : database.tables_like(kernels)) {
      has_kernels = database.read(table, trace) || has_kernels;
    }
    if (!has_kernels) continue;
    for (const std::string& table : database.tables_like(copies)) database.read(table, trace);
    return trace.finish();
  }
  throw input.error("is a database, but not a trace: it has no table of kernels and their times");
} catch (const BadTrace& problem) {
  throw input.error(fmt::format("is not a valid trace: {}", problem.what()));
}

}  // namespace gpuqual::diagnosis
