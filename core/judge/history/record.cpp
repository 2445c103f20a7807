#include "core/judge/history/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <tuple>

#include "core/base/json.hpp"
#include "core/judge/history/history_file.hpp"

namespace gpuqual::history {
namespace {

template <class Enum>
Enum enumerator_named(const std::string& name) {
  return Json(name).get<Enum>();
}

class RecordReader {
 public:
  RecordReader(Database& file, Record& record) : file_(file), record_(record) {}

  void read_figures() {
    Rows rows =
        file_.query("SELECT id, check_name, xnack, name, unit, better, steadiness FROM figures");
    while (rows.next()) {
      CheckKey check{rows.text(1)};
      if (!rows.view(2).empty()) check.xnack = enumerator_named<Xnack>(rows.text(2));
      record_.figures[static_cast<int>(rows.number(0))] = interned(FigureKey{
          interned(check), rows.text(3), rows.text(4), enumerator_named<Better>(rows.text(5)),
          enumerator_named<Steadiness>(rows.text(6))});
    }
  }

  void read_stays() {
    Rows rows = file_.query(
        "SELECT id, host, pci, serial, unique_id, part_number, slot, slot_pci, die, kind,"
        " partition, first_seen, last_seen, runs FROM stays ORDER BY first_seen, host, pci");
    while (rows.next()) {
      Stay& stay = record_.stays.emplace_back();
      stay.id = rows.number(0);
      stay.host = rows.text(1);
      stay.pci = rows.text(2);
      stay.seat = {rows.text(3), rows.text(4), rows.text(5),
                   rows.text(6), rows.text(7), static_cast<int>(rows.number(8))};
      stay.kind = rows.text(9);
      stay.partition = static_cast<int>(rows.number(10));
      stay.first_seen = rows.number(11);
      stay.last_seen = rows.number(12);
      stay.runs = rows.number(13);
      if (stay.is_node()) record_.runs += stay.runs;
      record_.latest_run = std::max(record_.latest_run, stay.last_seen);
    }
  }

  void read_readings(const std::vector<Stay*>& stays, int64_t latest) {
    constexpr std::array kLevels = {Level::kHealth, Level::kQuick, Level::kStandard, Level::kSoak};
    std::map<int64_t, Selection> for_faults;  // by stay
    for (const Stay* stay : stays) {
      for (const Level level : kLevels) select_failures(*stay, to_string(level), for_faults);
    }
    for (Stay* stay : stays) {
      Selection for_figures;
      for (const Level level : kLevels) select(*stay, to_string(level), latest, for_figures);
      Selection& all = for_faults[stay->id];
      all.insert(for_figures.begin(), for_figures.end());
      stay->readings.resize(all.size());
      size_t index = 0;
      for (const auto& one : all)
        read_reading(one.second, *stay, index++, for_figures.contains(one));
    }
  }

 private:
  using Selection = std::set<std::pair<int64_t, int64_t>>;  // the time and the id of each

  // A failure counts however old it is, until later runs clear it. How many that takes follows from
  // the runs between the failures, and is never more than three times as many.
  void select_failures(const Stay& stay, const std::string& level,
                       std::map<int64_t, Selection>& by_stay) {
    constexpr int64_t kMostFailures = 30;
    constexpr int64_t kMostAroundFailures = 1000;
    constexpr int64_t kFurtherReadings = 30;
    std::vector<int64_t> times;
    for (Rows failed = file_.query("SELECT started, run FROM readings WHERE stay = ? AND level = ?"
                                   " AND faults != '[]' ORDER BY started DESC LIMIT ?",
                                   {stay.id, level, kMostFailures});
         failed.next();) {
      times.push_back(failed.number(0));
      if (!failed_runs_.insert(failed.number(1)).second) continue;
      // The other cards tell whether the whole node showed it.
      Rows all = file_.query("SELECT stay, id FROM readings WHERE run = ?", {failed.number(1)});
      while (all.next()) by_stay[all.number(0)].emplace(times.back(), all.number(1));
    }
    if (times.empty()) return;
    const auto take = [&](int64_t from, int64_t until, int64_t most) {
      Rows rows = file_.query(
          "SELECT started, id FROM readings WHERE stay = ? AND level = ?"
          " AND started BETWEEN ? AND ? ORDER BY started LIMIT ?",
          {stay.id, level, from, until, most});
      while (rows.next()) by_stay[stay.id].emplace(rows.number(0), rows.number(1));
    };
    const int64_t cleared_by = times.front() + 3 * (times.front() - times.back());
    take(times.back(), times.front(), kMostAroundFailures);
    take(times.front(), cleared_by, 3 * kMostAroundFailures);
    take(cleared_by, stay.last_seen, kFurtherReadings);
  }

  // The latest, the first, and some evenly between: the work is bounded, and years still show.
  void select(const Stay& stay, const std::string& level, int64_t latest, Selection& chosen) {
    constexpr int64_t kFirstReadings = 3;
    int64_t oldest_of_latest = 0;
    int64_t count = 0;
    for (Rows rows = file_.query("SELECT started, id FROM readings WHERE stay = ? AND level = ?"
                                 " ORDER BY started DESC LIMIT ?",
                                 {stay.id, level, latest});
         rows.next(); ++count) {
      oldest_of_latest = rows.number(0);
      chosen.emplace(rows.number(0), rows.number(1));
    }
    if (count < latest) return;
    const int64_t between = latest / 6;
    for (int64_t step = 0; step <= between; ++step) {
      const int64_t from =
          stay.first_seen + (oldest_of_latest - stay.first_seen) * step / (between + 1);
      Rows rows = file_.query(
          "SELECT started, id FROM readings WHERE stay = ? AND level = ? AND started >= ?"
          " ORDER BY started LIMIT ?",
          {stay.id, level, from, step == 0 ? kFirstReadings : int64_t{1}});
      while (rows.next()) chosen.emplace(rows.number(0), rows.number(1));
    }
  }

  void read_reading(int64_t id, Stay& stay, size_t index, bool with_figures) {
    Rows row = file_.query(
        "SELECT run, readings.started, readings.level, ifnull(gpu, -1), software, firmware, checks,"
        " faults, folder, figures FROM readings JOIN runs ON runs.id = run WHERE readings.id = ?",
        {id});
    if (!row.next()) throw std::invalid_argument("a reading has no run");
    Reading& reading = stay.readings[index];
    reading = {row.number(0),
               row.number(1),
               enumerator_named<Level>(row.text(2)),
               static_cast<int>(row.number(3)),
               list_in(record_.settings, row.number(4)),
               list_in(record_.settings, row.number(5)),
               list_in(record_.check_lists, row.number(6))};
    for (const Json& fault : parse_bounded(row.view(7))) {
      const auto text = [&](const char* key) { return fault.at(key).get<std::string>(); };
      reading.faults.push_back(
          {text("kind"), text("check"), text("pci"), text("message"), row.text(8)});
    }
    if (with_figures) read_values(row.view(9), stay, index);
  }

  // {"12":1348.1,"13":2e-05}. A JSON library would take ten times as long over millions of these.
  void read_values(std::string_view text, Stay& stay, size_t index) const {
    const int last_figure = record_.figures.empty() ? 0 : record_.figures.rbegin()->first;
    const char* const end = text.data() + text.size();
    for (const char* at = std::find(text.data(), end, '"'); at != end;
         at = std::find(at, end, '"')) {
      int figure = 0;
      double value = 0;
      at = std::from_chars(at + 1, end, figure).ptr;
      const auto parsed = std::from_chars(end - at > 2 ? at + 2 : end, end, value);
      if (parsed.ec != std::errc() || figure < 1 || figure > last_figure) {
        throw std::invalid_argument("the figures of a reading cannot be read");
      }
      stay.set_value(figure, index, static_cast<float>(value));
      at = parsed.ptr;
    }
  }

  template <class List>
  const List* list_in(std::map<int64_t, List>& lists, int64_t id) {
    const auto [list, is_new] = lists.try_emplace(id);
    if (is_new) {
      Rows row = file_.query("SELECT json FROM lists WHERE id = ?", {id});
      if (!row.next()) throw std::invalid_argument("a list is missing");
      list->second = parse_bounded(row.view(0)).get<List>();
    }
    return &list->second;
  }

  Database& file_;
  Record& record_;
  std::set<int64_t> failed_runs_;
};

template <class Read>
void naming_damage(const Database& file, const Read& read) {
  const auto damage = [&](const std::exception& cause) {
    return std::runtime_error(fmt::format("{} is damaged: {}", file.path().string(), cause.what()));
  };
  try {
    read();
  } catch (const Json::exception& cause) {
    throw damage(cause);
  } catch (const std::invalid_argument& cause) {
    throw damage(cause);
  }
}

}  // namespace

std::span<const float> Stay::values_of(int figure) const {
  if (figure >= std::ssize(offsets_) || offsets_[figure] < 0) return {};
  return {values_.data() + offsets_[figure], readings.size()};
}

void Stay::set_value(int figure, size_t reading, float value) {
  if (figure >= std::ssize(offsets_)) offsets_.resize(figure + 1, -1);
  if (offsets_[figure] < 0) {
    offsets_[figure] = static_cast<int>(values_.size());
    values_.resize(values_.size() + readings.size(), NAN);
  }
  values_[offsets_[figure] + reading] = value;
}

Record read_record(Database& file, const Question& question) {
  Record record;
  RecordReader reader(file, record);
  const Transaction one_state(file, Transaction::Kind::kRead);
  record.virtual_node = rehearsed_node(file);
  naming_damage(file, [&] {
    reader.read_figures();
    reader.read_stays();
  });
  name_cards(record);
  const std::vector<Stay*> stays = choose_stays(record, question);
  naming_damage(file, [&] { reader.read_readings(stays, question.latest_runs); });
  part_cards_of_one_name(record);
  return record;
}

}  // namespace gpuqual::history
