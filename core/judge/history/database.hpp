// As much of SQLite as the history needs. Every failure throws, and names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace gpuqual::history {

using SqlValue = std::variant<std::monostate, int64_t, std::string>;

class Database;

// The rows of one query. Only one of the same text can be open at a time.
class Rows {
 public:
  Rows(const Database& database, sqlite3_stmt* statement)
      : database_(database), statement_(statement) {}
  ~Rows();
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  bool next();
  int64_t number(int column) const;
  // Until the next row.
  std::string_view view(int column) const;
  std::string text(int column) const { return std::string(view(column)); }

 private:
  const Database& database_;
  sqlite3_stmt* statement_;
};

class Database {
 public:
  Database(const std::filesystem::path& path, bool may_create);

  // `sql` is always a literal: data goes in `values`.
  Rows query(const char* sql, const std::vector<SqlValue>& values = {});
  void execute(const char* sql, const std::vector<SqlValue>& values = {});
  // The first column of the first row, if there is one.
  std::optional<int64_t> number(const char* sql, const std::vector<SqlValue>& values = {});
  // The id of the new row.
  int64_t insert(const char* sql, const std::vector<SqlValue>& values);
  void run_script(const std::string& statements);

  const std::filesystem::path& path() const { return path_; }
  [[noreturn]] void fail() const;

 private:
  friend class Transaction;

  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, Closer> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

// What is not committed is undone. One that writes waits for its turn first.
class Transaction {
 public:
  enum class Kind { kRead, kWrite };

  Transaction(Database& database, Kind kind);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit() { database_.execute("COMMIT"); }

 private:
  Database& database_;
};

}  // namespace gpuqual::history
