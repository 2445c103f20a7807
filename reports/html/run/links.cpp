// The peer-link matrix.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

constexpr int kAllPeers = -1;

// A row for each GPU and a column for each of `columns`, in as many tables as the width needs.
template <class Cell>
Html link_grid(const std::vector<int>& gpus, const std::vector<int>& columns, const Cell& cell_of) {
  SizeCappedRows tables(130);
  for (size_t first = 0; first < columns.size(); first += kGpusAcross + 1) {
    const size_t last = std::min(first + kGpusAcross + 1, columns.size());
    tables.add([&] {
      Html head = heading_cell(faint("From ╲ to"));
      for (size_t i = first; i < last; ++i) {
        head += tag(
            "th", columns[i] == kAllPeers ? "All at once" : fmt::format("GPU\u00a0{}", columns[i]));
      }
      Html body;
      for (const int from : gpus) {
        Html cells = heading_cell(fmt::format("GPU\u00a0{}", from));
        for (size_t i = first; i < last; ++i) {
          cells +=
              from == columns[i] ? tag("td", {{"bgcolor", kShade}}, {}) : cell_of(from, columns[i]);
        }
        body += tag("tr", {{"align", "center"}}, cells);
      }
      return grid(row(head), body);
    });
  }
  return {tables.items(), tables.rest("table")};
}

// The links as one check measured them in one mode.
class MeasuredLinks {
 public:
  void add(const Link& link, const Measured& measured) { figures_[link] = measured; }

  Html markup() const {
    std::set<int> ends;
    std::set<double> floors;
    for (const auto& [link, measured] : figures_) {
      ends.insert(link.from);
      if (!link.to) continue;
      ends.insert(*link.to);
      if (!link.both_ways && measured.figure->floor) floors.insert(*measured.figure->floor);
    }
    const std::vector<int> gpus(ends.begin(), ends.end());
    std::vector<int> columns = gpus;
    columns.push_back(kAllPeers);
    const Measured& any = figures_.begin()->second;
    std::string title = clipped(any.result->check, 80);
    if (any.result->xnack) title += fmt::format(", XNACK {}", to_string(*any.result->xnack));
    std::string unit = " in " + clipped(any.figure->unit, 20);
    if (!floors.empty()) unit += "; one way must reach " + figure_text(*floors.begin());
    if (floors.size() > 1) unit += " to " + figure_text(*floors.rbegin()) + ", by link";
    return {tag("h3", {prose(title), faint(tag("small", unit))}),
            link_grid(gpus, columns, [this](int from, int to) { return link_cell(from, to); })};
  }

 private:
  Html link_cell(int from, int to) const {
    Status status = Status::kPass;
    const auto text = [&](const Link& link) -> Html {
      const auto found = figures_.find(link);
      if (found == figures_.end()) return {};
      const Measured& measured = found->second;
      status = std::max(status, measured.figure->status);
      const std::string value = figure_text(measured.figure->value);
      return measured.figure->status == Status::kPass
                 ? value
                 : mark(look_of(measured.figure->status), value);
    };
    Html content = text({from, to == kAllPeers ? std::nullopt : std::optional(to), false});
    if (content.empty()) content = faint("no figure");
    const Html both = text({std::min(from, to), std::max(from, to), true});
    if (!both.empty()) content += {" ", tag("small", {"⇄\u00a0", both})};
    return status == Status::kPass ? cell(content) : tinted_cell(look_of(status), content);
  }

  std::map<Link, Measured> figures_;
};

Html rated_links(const Run& run) {
  std::vector<int> gpus;
  bool any = false;
  for (const Gpu& gpu : run.node.gpus) {
    if (gpu.partition != 0) continue;
    gpus.push_back(gpu.index);
    any = any || gpu.xgmi_gbs.size() > gpu.xgmi_gbs.count(kHostEnd);
  }
  if (!any) return {};
  return {tag("h3", {"xGMI as the driver rates it", faint(tag("small", " in GB/s; not measured"))}),
          link_grid(gpus, gpus, [&](int from, int to) {
            const auto& links = run.node.find(from)->xgmi_gbs;
            const auto link = links.find(run.node.find(to)->pci);
            if (link == links.end()) return cell("none");
            return cell(link->second > 0 ? figure_text(link->second) : "not rated");
          })};
}

}  // namespace

Html links_part(const Run& run, const std::vector<Measured>& figures) {
  std::map<CaseKey, MeasuredLinks> by_case;
  for (const Measured& measured : figures) {
    if (const auto& link = measured.figure->link)
      by_case[key_of(*measured.result)].add(*link, measured);
  }
  if (by_case.empty()) return rated_links(run);
  SizeCappedRows tables(400);
  for (const auto& entry : by_case) tables.add([&] { return entry.second.markup(); });
  return {explanation("One way, and ⇄ both ways at once. A link has no figure if it corrupted "
                      "data, or if its ends cannot reach each other."),
          tables.items(), tables.rest("table")};
}

}  // namespace gpuqual::html
