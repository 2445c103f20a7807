// The limits that `gpuqual limits` lists, held against what owners of real GPUs have published.
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <sstream>

#include "core/base/text.hpp"
#include "core/judge/node_limits.hpp"
#include "tests/support/field_data.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

// A row of figures.tsv, by its columns. Those of health, check and likeness are model-labelled.
using Published = TextMap;

std::vector<Published> read_published_figures() {
  std::ifstream file(field_data() / "figures/figures.tsv");
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> columns = split(line, "\t");
  std::vector<Published> rows;
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    rows.emplace_back();
    for (const std::string& column : columns) std::getline(cells, rows.back()[column], '\t');
  }
  return rows;
}

bool says(const Published& row, const std::string& words) {
  return (row.at("quantity") + "; " + row.at("conditions")).find(words) != std::string::npos;
}

// The GPU that a row is from: "mi300a-cpx" is a partition, and "mi300x-vf" a whole virtual
// function.
std::pair<NodeName, Gpu> machine_of(const Published& row) {
  std::vector<std::string> words = split(row.at("sku"), "-");
  if (row.at("sku") == "radeon-vii") words = {"radeonvii"};
  if (row.at("sku") == "mi200") words = {"mi210"};
  const NodeName node = NodeName::parse("8x" + words[0], built_in_profiles());
  const bool is_partition = words.size() > 1 && words[1] != "vf";
  Gpu gpu = rated_gpu(node.profile, is_partition ? upper_case(words[1]) : "SPX");
  // AMD's sample of an MI250 has the rates of PCIe 3, or of eight lanes.
  if (row.at("sku") == "mi250" || says(row, "PCIe Gen3")) gpu.pcie_gbs = 16;
  return {node, gpu};
}

// How the path begins that a row of a peer figure was measured over; empty where there is one only.
std::string path_of(const Published& row) {
  if (!row.at("gpuqual_check").starts_with("Peer.")) return "";
  if (says(row, "PCIe")) return "PCIe within";
  if (says(row, "routed") || says(row, "in a hive")) return "xGMI with no rate";
  if (says(row, "within a package") || says(row, "four links")) return "xGMI of 200";
  return says(row, "two links") ? "xGMI of 100" : "xGMI of";
}

struct HeldFigure {
  Published row;
  double value;  // in the limit's unit
  NodeLimit limit;

  Status status_at(double share) const {
    const double figure = share * value;
    if (figure < limit.fail_below.value_or(0)) return Status::kFail;
    const bool warns =
        figure < limit.warn_below.value_or(0) || figure > limit.warn_above.value_or(figure);
    return warns ? Status::kWarn : Status::kPass;
  }
  std::string text() const { return dump(Json(row)) + "\nagainst " + dump(Json(limit)); }
};

// None if the row is not of what the limit is for.
std::optional<double> value_in_our_unit(const Published& row, const Gpu& gpu) {
  const std::map<std::string, double> factors = {
      {"MB/s", 1e-3},    {"GB/s", 1},     {"TB/s", 1e3},
      {"GFLOP/s", 1e-3}, {"GOP/s", 1e-3}, {"TFLOP/s", 1},
      {"TOP/s", 1},      {"us", 1},       {"cycles", 1e3 / gpu.max_clock_mhz}};
  if (!factors.contains(row.at("unit"))) return std::nullopt;
  const double value = std::stod(row.at("value")) * factors.at(row.at("unit"));
  if (says(row, "mean of one direction")) return 2 * value;
  constexpr double kLaunchesInGb = 1e9 / 64e3;
  return says(row, "each move 64 kB") ? value * kLaunchesInGb / 1000 : value;
}

// The rows that have a limit in the list.
std::vector<HeldFigure> held_figures() {
  const std::vector<CheckSpec> checks = listed_build().checks;
  std::vector<HeldFigure> held;
  for (const Published& row : read_published_figures()) {
    const std::vector<std::string> parts = split(row.at("gpuqual_check"), ":(");
    if (parts.size() < 2 || parts[0].starts_with("Burn.")) continue;
    const auto [node, gpu] = machine_of(row);
    const std::optional<double> value = value_in_our_unit(row, gpu);
    for (const NodeLimit& limit : limits_of_node(node, gpu, {}, checks)) {
      if (value && limit.check == parts[0] && glob_matches(limit.name, trimmed(parts[1])) &&
          limit.path.value_or("").starts_with(path_of(row))) {
        held.push_back({row, *value, limit});
        break;
      }
    }
  }
  return held;
}

class PublishedFigures : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_FIELD_DATA();
    for (const HeldFigure& figure : held_figures()) {
      // Bandwidth.* gives a partition its device's memory alone, which these Dots did not have.
      const bool is_contended =
          figure.row.at("sku").ends_with("px") && says(figure.row, "Dot b") &&
          figure.row.at("conditions").find("partition 0") == std::string::npos;
      if (is_contended) continue;
      (figure.row.at("health") == "healthy" ? healthy_ : faulty_).push_back(figure);
    }
  }

  std::vector<HeldFigure> healthy_;
  std::vector<HeldFigure> faulty_;
};

TEST_F(PublishedFigures, NoHealthyOneFails) {
  EXPECT_GE(healthy_.size(), 170);
  for (const HeldFigure& figure : healthy_) {
    EXPECT_NE(figure.status_at(1), Status::kFail) << figure.text();
  }
}

TEST_F(PublishedFigures, AHealthyOneOfALikeMethodWarnsOnlyJustUnderAmdsFloor) {
  for (const HeldFigure& figure : healthy_) {
    if (figure.row.at("comparable") == "loose" || says(figure.row, "other NUMA node")) continue;
    const bool may_miss_floor =
        figure.limit.check.starts_with("Bandwidth.") && figure.row.at("comparable") == "near";
    EXPECT_EQ(figure.status_at(may_miss_floor ? 1.02 : 1), Status::kPass) << figure.text();
  }
}

TEST_F(PublishedFigures, TheFaultsOnRecordAreCaught) {
  std::vector<std::pair<std::string, Status>> found;
  found.reserve(faulty_.size());
  for (const HeldFigure& figure : faulty_) {
    found.emplace_back(figure.row.at("quantity"), figure.status_at(1));
  }
  // The last is 14% under a healthy node's rate, and its host may be the cause.
  EXPECT_THAT(found, testing::UnorderedElementsAre(std::pair("SGEMM", Status::kFail),
                                                   std::pair("DGEMM", Status::kFail),
                                                   std::pair("peer one way", Status::kWarn)));
}

// Of a whole GPU's own rates, where power does not bind.
TEST_F(PublishedFigures, ALoneGpuWarnsAt78PercentOfTheSlowestAndFailsAt55) {
  std::map<std::string, HeldFigure> slowest;
  for (const HeldFigure& figure : healthy_) {
    const Gpu gpu = machine_of(figure.row).second;
    const std::string suite = suite_of(figure.limit.check);
    const std::string path = figure.limit.path.value_or("");
    const bool is_arithmetic = suite == "Compute" || suite == "Matrix";
    // Healthy sums of both ways lie 15% apart, so a slow link shows in the figure for one way.
    const bool is_link = path.starts_with("xGMI of") && !path.ends_with("slowest link") &&
                         figure.limit.name != "GPU * with GPU *";
    const bool counts =
        suite == "Bandwidth" || (is_arithmetic && gpu.device_xcds() == 1) || is_link;
    if (!counts || !gpu.is_whole_device() || figure.row.at("comparable") == "loose") continue;
    const std::string key = join({gpu.sku, figure.limit.check, figure.limit.name, path});
    HeldFigure& known = slowest.try_emplace(key, figure).first->second;
    if (figure.value < known.value) known = figure;
  }
  EXPECT_GE(slowest.size(), 50);
  for (const auto& [key, figure] : slowest) {
    EXPECT_NE(figure.status_at(0.78), Status::kPass) << figure.text();
    if (figure.limit.check == "Peer.CopyEngine") continue;  // whose rate the runtime can halve
    EXPECT_EQ(figure.status_at(0.55), Status::kFail) << figure.text();
  }
}

}  // namespace
}  // namespace gpuqual::test
