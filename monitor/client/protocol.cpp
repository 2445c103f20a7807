#include "monitor/client/protocol.hpp"

#include "core/base/enum_names.hpp"

namespace gpuqual {

namespace request {
GPUQUAL_JSON_FIELDS(ReadInventory, profiles)
GPUQUAL_JSON_FIELDS(AdoptInventory, node)
GPUQUAL_JSON_FIELDS(RecoverPower, package)
GPUQUAL_JSON_FIELDS(SetQuiet, quiet)
GPUQUAL_JSON_FIELDS(SetPower, wanted)
}  // namespace request

GPUQUAL_JSON_FIELDS(PowerChange, read_back, problem, refused)
GPUQUAL_JSON_FIELDS(XgmiPorts, up, down)

// In the order of MonitorRequest.
constexpr std::array kRequestNames = {
    "inventory",  "adopt",     "recover-power", "await-sensors", "versions",     "sample",
    "watch",      "quiet",     "ras",           "vram",          "xgmi-links",   "controls",
    "take-power", "set-power", "release-power", "rendezvous",    "end-of-check", "processes"};
static_assert(kRequestNames.size() == std::variant_size_v<MonitorRequest>);

const char* name_of(const MonitorRequest& request) { return kRequestNames.at(request.index()); }

void to_json(Json& json, const RequestLine& object) {
  json = {{"id", object.id}, {"op", name_of(object.request)}, {"gpu", object.gpu}};
  std::visit(
      [&]<class R>(const R& request) {
        if constexpr (!std::is_empty_v<R>) to_json(json, request);
      },
      object.request);
}

void from_json(const Json& json, RequestLine& object) {
  json.at("id").get_to(object.id);
  read_field(json, "gpu", object.gpu);
  object.request =
      variant_at<MonitorRequest>(parse_name<size_t>(kRequestNames, json.at("op"), "request"));
  std::visit(
      [&]<class R>(R& request) {
        if constexpr (!std::is_empty_v<R>) from_json(json, request);
      },
      object.request);
}

}  // namespace gpuqual
