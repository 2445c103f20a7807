#include "monitor/client/quiet_watch.hpp"

#include "core/base/json.hpp"

namespace gpuqual {

QuietWatch::QuietWatch(MonitorLink& monitor, const Gpu& gpu) : monitor_(monitor), gpu_(gpu.index) {
  monitor_.call("quiet", gpu_, true);
}

QuietWatch::~QuietWatch() {
  monitor_.post("quiet", gpu_, false, [](const Json& /*reply*/) {});
}

}  // namespace gpuqual
