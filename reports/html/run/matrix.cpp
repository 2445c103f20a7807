// The matrix of checks by GPU and XNACK mode.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

using XnackModes = std::vector<std::optional<Xnack>>;

// Some of the GPUs, with a column for each in each mode.
class MatrixBlock {
 public:
  MatrixBlock(const CaseTable& cases, std::vector<int> gpus, XnackModes modes)
      : cases_(cases), gpus_(std::move(gpus)), modes_(std::move(modes)) {}

  Html head() const {
    Html gpus = heading_cell("Check");
    Html modes = heading_cell(faint("XNACK"), "right");
    for (const int gpu : gpus_) {
      gpus += tag("th", {{"colspan", static_cast<double>(modes_.size())}},
                  fmt::format("GPU\u00a0{}", gpu));
      for (const auto& mode : modes_) modes += cell(faint(mode ? to_string(*mode) : ""));
    }
    return {row(gpus), modes_.front() ? tag("tr", {{"align", "center"}}, modes) : Html()};
  }

  // Empty if the check has no result on these GPUs.
  Html gpu_cells(const std::string& check) const {
    Html cells;
    bool any = false;
    for (const int gpu : gpus_) {
      if (const CaseRounds* passive = find({check, gpu, std::nullopt})) {
        cells += status_cell(*passive, modes_.size(), "");
        any = true;
        continue;
      }
      for (const auto& mode : modes_) {
        const CaseRounds* entry = find({check, gpu, mode});
        cells += entry != nullptr ? status_cell(*entry, 1, "") : blank_cell();
        any = any || entry != nullptr;
      }
    }
    return any ? cells : Html();
  }

  // A check of the whole node spans all columns, which its modes share.
  Html node_cells(const std::string& check) const {
    std::vector<const CaseRounds*> entries;
    for (const auto& mode : XnackModes{std::nullopt, Xnack::kOff, Xnack::kOn}) {
      if (const CaseRounds* entry = find({check, std::nullopt, mode})) entries.push_back(entry);
    }
    Html cells;
    size_t columns = gpus_.size() * modes_.size();
    size_t left = entries.size();
    for (const CaseRounds* entry : entries) {
      const size_t span = std::max<size_t>(columns / left--, 1);
      columns -= std::min(span, columns);
      cells += status_cell(*entry, span, " " + place_of(*entry->worst));
    }
    return cells;
  }

 private:
  const CaseRounds* find(const CaseKey& key) const {
    const auto found = cases_.find(key);
    return found == cases_.end() ? nullptr : &found->second;
  }

  static Html blank_cell() { return tag("td", {{"bgcolor", "#fff"}}, {}); }

  // A pass takes its colour from the row, which keeps a large matrix small.
  static Html status_cell(const CaseRounds& entry, size_t span, const std::string& label) {
    const Status status = entry.worst->status;
    const Look look = look_of(status);
    Attributes attributes;
    if (span > 1) attributes.emplace_back("colspan", static_cast<double>(span));
    if (status != Status::kPass) attributes.emplace_back("bgcolor", look.paper);
    Html content = look.symbol + label;
    if (status >= Status::kWarn) {
      content = link_to(status == Status::kBlocked ? "coverage" : failure_id(entry),
                        inked(look.ink, tag("b", content)));
    }
    return tag("td", attributes, content);
  }

  const CaseTable& cases_;
  std::vector<int> gpus_;
  XnackModes modes_;
};

// The checks of a suite that fared alike share a row.
struct MatrixRow {
  std::string suite;
  std::vector<std::string> names;
  Html cells;

  Html markup() const {
    const Html label = {tag("b", prose(clipped(suite, 60))), " ", prose(clipped(join(names), 600))};
    return tag(
        "tr",
        {{"align", "center"}, {"valign", "middle"}, {"bgcolor", look_of(Status::kPass).paper}},
        {tag("td", {{"align", "left"}, {"bgcolor", "#fff"}}, label), cells});
  }
};

void add_matrix_row(std::vector<MatrixRow>& rows, const std::string& check, const Html& cells) {
  if (cells.empty()) return;
  const size_t dot = check.find('.');
  const std::string suite = check.substr(0, dot);
  const std::string name = dot == std::string::npos ? "" : check.substr(dot + 1);
  for (auto other = rows.rbegin(); other != rows.rend() && other->suite == suite; ++other) {
    if (other->cells.markup() == cells.markup()) return other->names.push_back(name);
  }
  rows.push_back({suite, {name}, cells});
}

Html matrix_table(const MatrixBlock& block, const std::set<std::string>& checks, bool with_node) {
  std::vector<MatrixRow> rows;
  for (const std::string& check : checks) {
    if (with_node) add_matrix_row(rows, check, block.node_cells(check));
    add_matrix_row(rows, check, block.gpu_cells(check));
  }
  SizeCappedRows body(200);
  for (const MatrixRow& line : rows) body.add([&] { return line.markup(); });
  return {grid(block.head(), body.items()), body.rest("row")};
}

}  // namespace

Html matrix_part(const Run& run, const CaseTable& cases) {
  if (cases.empty()) return {};
  std::set<std::string> checks;
  std::set<int> gpus;
  std::set<std::optional<Xnack>> modes;
  bool has_rounds = false;
  for (const Gpu& gpu : run.node.gpus) gpus.insert(gpu.index);
  for (const auto& [key, entry] : cases) {
    if (key.condition) continue;  // the table of tests has those
    checks.insert(entry.worst->check);
    if (entry.worst->gpu) gpus.insert(*entry.worst->gpu);
    if (entry.worst->xnack) modes.insert(entry.worst->xnack);
    has_rounds = has_rounds || entry.rounds.size() > 1;
  }
  if (checks.empty()) return {};
  if (modes.empty()) modes.insert(std::nullopt);

  Html legend;
  for (int i = 0; i <= static_cast<int>(Status::kCrash); ++i) {
    legend += {mark(static_cast<Status>(i)), " \u2002"};
  }
  Html part = tag("p", {legend, faint({"An empty cell was not planned.",
                                       has_rounds ? " Each cell shows its worst round." : ""})});
  const std::vector<int> all(gpus.begin(), gpus.end());
  for (size_t first = 0; first == 0 || first < all.size(); first += kGpusAcross) {
    const size_t last = std::min(first + kGpusAcross, all.size());
    const MatrixBlock block(cases, {all.begin() + first, all.begin() + last},
                            {modes.begin(), modes.end()});
    part += {first == 0 ? Html() : tag("br"), matrix_table(block, checks, first == 0)};
  }
  return part;
}

}  // namespace gpuqual::html
