#include "core/judge/history/history_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <stdexcept>

namespace gpuqual::history {
namespace {

constexpr int64_t kApplicationId = 0x47505551;  // "GPUQ"

constexpr const char* kTables =
#include "history/schema.sql.inc"
    ;

void require_our_schema(const std::filesystem::path& path, int64_t application, int64_t schema) {
  if (application != kApplicationId || schema < 1) {
    throw std::runtime_error(path.string() + " is not a history of gpuqual; name another file");
  }
  if (schema > kHistorySchema) {
    throw std::runtime_error(
        fmt::format("{} has schema {}, and this gpuqual knows only up to {}; use a later gpuqual",
                    path.string(), schema, kHistorySchema));
  }
}

// SQLite may write to a file just by opening it, as when it finds a log beside it. So another
// program's file is told by its first bytes.
void require_our_header(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) {
    throw std::runtime_error(path.string() + " is not a file; --db names the history's own file");
  }
  constexpr size_t kSchemaOffset = 60;
  constexpr size_t kApplicationOffset = 68;
  std::string header(100, '\0');
  if (std::ifstream(path).read(header.data(), std::ssize(header)).gcount() == 0) return;
  const auto number_at = [&](size_t offset) {
    int64_t number = 0;
    for (const unsigned char byte : header.substr(offset, 4)) number = 256 * number + byte;
    return number;
  };
  require_our_schema(path, number_at(kApplicationOffset), number_at(kSchemaOffset));
}

bool has_tables(Database& file) { return file.number("SELECT 1 FROM sqlite_master").has_value(); }

}  // namespace

Database open_history(const std::filesystem::path& path, bool may_create) {
  const auto no_runs = [&] {
    return std::runtime_error(fmt::format(
        "there is no history in {}; name the folders of some runs to begin one", path.string()));
  };
  if (std::filesystem::exists(path)) {
    require_our_header(path);
  } else if (!may_create) {
    throw no_runs();
  }
  Database file(path, may_create);
  if (!has_tables(file)) {
    if (!may_create) throw no_runs();
    Transaction creation(file, Transaction::Kind::kWrite);
    // Another writer may have come first.
    if (!has_tables(file)) {
      file.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                  kApplicationId, kHistorySchema, kTables));
    }
    creation.commit();
  }
  require_our_schema(path, *file.number("PRAGMA application_id"),
                     *file.number("PRAGMA user_version"));
  return file;
}

std::optional<std::string> rehearsed_node(Database& file) {
  Rows run = file.query("SELECT virtual_node IS NOT NULL, virtual_node FROM runs LIMIT 1");
  return run.next() && run.number(0) != 0 ? std::optional(run.text(1)) : std::nullopt;
}

}  // namespace gpuqual::history
