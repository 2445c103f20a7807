#include "core/profiles/healthy.hpp"

#include <map>
#include <string_view>
#include <utility>

#include "core/base/toml_table.hpp"

namespace gpuqual {
namespace {

constexpr std::string_view kHealthyToml =
#include "healthy.toml.inc"
    ;

// By the SKU or target, and the key.
using HealthyFigures = std::map<std::pair<std::string, std::string>, HealthyFigure>;

HealthyFigures read_healthy_figures() {
  HealthyFigures figures;
  const Table file = Table::parse({"healthy.toml", std::string(kHealthyToml)});
  for (const std::string& name : file.keys()) {
    const Table table = *file.table(name);
    table.allow_only({"stream", "stream_gbs", "vector", "vector_int8", "matrix", "xgmi",
                      "peer_copy", "host_copy", "latency_l1", "latency_l2",
                      "latency_infinity_cache", "latency_hbm"});
    for (const std::string& key : table.keys()) {
      const Table figure = *table.table(key);
      figure.require({"value", "source"});
      figures[{name, key}] = {*figure.number("value", {0.01, 1e5}), *figure.text("source")};
    }
  }
  return figures;
}

}  // namespace

std::optional<HealthyFigure> healthy_figure(const Gpu& gpu, const std::string& quantity,
                                            const std::string& type) {
  static const HealthyFigures kFigures = read_healthy_figures();
  const std::string of_type = quantity + "_" + type;
  for (const std::string& name : {gpu.sku, gpu.gfx}) {
    for (const std::string& key : {of_type, quantity}) {
      if (const auto found = kFigures.find({name, key}); found != kFigures.end()) {
        return found->second;
      }
    }
  }
  return std::nullopt;
}

}  // namespace gpuqual
