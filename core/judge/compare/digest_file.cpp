// digest.json: a run's digest beside its events.jsonl, of which it is about a hundredth. It only
// saves time: whatever is amiss with it, the journal is read instead.
#include <fstream>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/judge/compare/digest.hpp"
#include "core/model/journal.hpp"

namespace gpuqual {
namespace {

// Raise it when the layout changes, or what digest_of() makes of a run.
constexpr int kDigestLayout = 4;
constexpr const char* kDigestName = "digest.json";
constexpr uintmax_t kLargestDigest = 64 << 20;

int64_t time_written(const std::filesystem::path& file) {
  return std::filesystem::last_write_time(file).time_since_epoch().count();
}

// Another standard library may hash otherwise, which only makes the digest look stale.
uint64_t hash_of_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(size_t{1} << 16, '\0');
  uint64_t hash = 0;
  while (file.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
    hash = hash * 1000003 +
           std::hash<std::string_view>()({block.data(), static_cast<size_t>(file.gcount())});
  }
  return hash;
}

// A copy has another time, and only then is the journal read.
bool is_stamp_of(const Json& stamp, const std::filesystem::path& journal) {
  return stamp.at("bytes") == std::filesystem::file_size(journal) &&
         (stamp.at("written") == time_written(journal) ||
          stamp.at("hash") == hash_of_file(journal));
}

// A row for each check and mode: its name, its mode, then GPU and status in turn, then its
// figures. A figure: name, unit, direction, steadiness, then GPU, value and spread in turn.
Json check_rows(const RunDigest& digest) {
  std::map<const CheckKey*, size_t> places;
  Json rows = Json::array();
  for (const CheckOutcome& outcome : digest.outcomes) {
    const auto [place, is_new] = places.try_emplace(outcome.key, rows.size());
    if (is_new) {
      rows.push_back(
          Json::array({outcome.key->check, outcome.key->xnack, Json::array(), Json::array()}));
    }
    Json& statuses = rows[place->second][2];
    statuses.push_back(outcome.gpu);
    statuses.push_back(static_cast<int>(outcome.status));
  }
  const FigureKey* key = nullptr;
  for (const Figure& figure : digest.figures) {
    Json& figures = rows[places.at(figure.key->of)][3];
    if (std::exchange(key, figure.key) != figure.key) {
      figures.push_back(Json::array(
          {key->name, key->unit, key->better, static_cast<int>(key->steadiness), Json::array()}));
    }
    Json& numbers = figures.back()[4];
    numbers.push_back(figure.gpu);
    numbers.push_back(figure.value);
    numbers.push_back(figure.spread_percent);
  }
  return rows;
}

template <class Enum>
Enum enumerator_up_to(Enum last, const Json& number) {
  if (number.get<unsigned>() > static_cast<unsigned>(last)) throw std::out_of_range("enumerator");
  return static_cast<Enum>(number.get<unsigned>());
}

void add_check_row(RunDigest& digest, const Json& row) {
  const CheckKey* check =
      interned(CheckKey{row.at(0).get<std::string>(), row.at(1).get<std::optional<Xnack>>()});
  const Json& statuses = row.at(2);
  for (size_t i = 0; i < statuses.size(); i += 2) {
    digest.outcomes.push_back(
        {check, statuses[i].get<int>(), enumerator_up_to(Status::kCrash, statuses.at(i + 1))});
  }
  for (const Json& figure : row.at(3)) {
    const FigureKey* key = interned(FigureKey{
        check, figure.at(0).get<std::string>(), figure.at(1).get<std::string>(),
        figure.at(2).get<Better>(), enumerator_up_to(Steadiness::kShownOnly, figure.at(3))});
    const Json& numbers = figure.at(4);
    for (size_t i = 0; i < numbers.size(); i += 3) {
      digest.figures.push_back({key, numbers.at(i + 1).get<double>(),
                                numbers.at(i + 2).get<float>(), numbers[i].get<int>()});
    }
  }
}

}  // namespace

void write_digest_file(const Run& run, const std::filesystem::path& folder) {
  const auto journal = folder / kJournalName;
  if (!run.finished() || !std::filesystem::exists(journal)) return;
  const RunDigest digest = digest_of(run, folder);
  const Json json = {{"layout", kDigestLayout},
                     {"journal",
                      {{"bytes", std::filesystem::file_size(journal)},
                       {"written", time_written(journal)},
                       {"hash", hash_of_file(journal)}}},
                     {"start", Event{0, digest.start}},
                     {"node", Event{0, digest.node}},
                     {"versions", digest.versions},
                     {"verdict", digest.verdict},
                     {"reason", digest.reason},
                     {"cut_short", digest.cut_short},
                     {"findings", digest.findings},
                     {"checks", check_rows(digest)}};
  write_whole(folder / kDigestName, [&](std::ostream& out) { out << dump(json) << '\n'; });
}

std::optional<RunDigest> read_digest_file(const std::filesystem::path& folder) try {
  const uintmax_t size = std::filesystem::file_size(folder / kDigestName);
  if (size > kLargestDigest) return std::nullopt;
  std::string text(size, '\0');
  std::ifstream(folder / kDigestName).read(text.data(), static_cast<std::streamsize>(text.size()));
  const Json json = parse_bounded(text);
  if (json.at("layout") != kDigestLayout ||
      !is_stamp_of(json.at("journal"), folder / kJournalName)) {
    return std::nullopt;
  }
  RunDigest digest{.folder = folder,
                   .start = std::get<RunStarted>(json.at("start").get<Event>().body),
                   .node = std::get<NodeSeen>(json.at("node").get<Event>().body),
                   .versions = json.at("versions").get<TextMap>(),
                   .verdict = json.at("verdict").get<Verdict>(),
                   .reason = json.at("reason").get<std::string>(),
                   .finished = true,
                   .cut_short = json.at("cut_short").get<bool>(),
                   .findings = json.at("findings").get<std::vector<Finding>>()};
  if (digest.start.schema > kSchema) return std::nullopt;
  for (const Json& row : json.at("checks")) add_check_row(digest, row);
  digest.outcomes.shrink_to_fit();
  digest.figures.shrink_to_fit();
  return digest;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace gpuqual
