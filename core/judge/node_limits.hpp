// The limits that a run holds a node's measurements to, worked out from the node's name alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/judge/site/site.hpp"
#include "core/model/check_spec.hpp"

namespace gpuqual {

struct NodeLimit {
  std::string check;
  std::string name;  // of the measurement, or a glob
  std::optional<std::string> unit;
  std::optional<double> fail_below;
  std::optional<double> warn_below;
  std::optional<double> fail_above;
  std::optional<double> warn_above;
  std::string source;
  std::optional<std::string> path;      // where the limit depends on how the node is wired
  std::optional<Xnack> xnack;           // where a site has made the modes differ
  std::optional<double> sibling_share;  // of the speed of like GPUs, below which it fails too

  bool operator==(const NodeLimit&) const = default;
};

// For a node whose GPUs are all like `gpu`, in the order of `checks`.
std::vector<NodeLimit> limits_of_node(const NodeName& node, const Gpu& gpu, const Site& site,
                                      const std::vector<CheckSpec>& checks);

GPUQUAL_DECLARE_JSON(NodeLimit);

}  // namespace gpuqual
