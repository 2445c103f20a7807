#include "core/judge/history/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <stdexcept>

namespace gpuqual::history {

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_.fail();
  return result == SQLITE_ROW;
}

int64_t Rows::number(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::view(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  if (text == nullptr) return "";
  return {text, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close(connection); }

void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(const std::filesystem::path& path, bool may_create) : path_(path) {
  constexpr int kLongestWaitMs = 10 * 60 * 1000;
  sqlite3* connection = nullptr;
  // To SQLite, some relative names are URIs or mean no file at all. A reader too asks to write,
  // so that it can undo what a killed writer left half done.
  const int result =
      sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &connection,
                      SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(connection);
  if (result != SQLITE_OK) fail();
  sqlite3_busy_timeout(connection, kLongestWaitMs);
}

Rows Database::query(const char* sql, const std::vector<SqlValue>& values) {
  auto& kept = statements_[sql];
  if (!kept) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr) != SQLITE_OK) fail();
    kept.reset(prepared);
  }
  int place = 0;
  for (const SqlValue& value : values) {
    int result = sqlite3_bind_null(kept.get(), ++place);
    if (const auto* number = std::get_if<int64_t>(&value)) {
      result = sqlite3_bind_int64(kept.get(), place, *number);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      result = sqlite3_bind_text64(kept.get(), place, text->data(), text->size(), SQLITE_TRANSIENT,
                                   SQLITE_UTF8);
    }
    if (result != SQLITE_OK) fail();
  }
  return {*this, kept.get()};
}

void Database::execute(const char* sql, const std::vector<SqlValue>& values) {
  query(sql, values).next();
}

std::optional<int64_t> Database::number(const char* sql, const std::vector<SqlValue>& values) {
  Rows rows = query(sql, values);
  return rows.next() ? std::optional(rows.number(0)) : std::nullopt;
}

int64_t Database::insert(const char* sql, const std::vector<SqlValue>& values) {
  execute(sql, values);
  return sqlite3_last_insert_rowid(connection_.get());
}

void Database::run_script(const std::string& statements) {
  if (sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    fail();
  }
}

void Database::fail() const {
  throw std::runtime_error(fmt::format("cannot use the history {}: {}", path_.string(),
                                       sqlite3_errmsg(connection_.get())));
}

Transaction::Transaction(Database& database, Kind kind) : database_(database) {
  database.execute(kind == Kind::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0) {
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

}  // namespace gpuqual::history
