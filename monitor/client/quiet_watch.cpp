#include "monitor/client/quiet_watch.hpp"

#include "core/base/json.hpp"

namespace gpuqual {

QuietWatch::QuietWatch(MonitorLink& monitor, const Gpu& gpu) : monitor_(monitor), gpu_(gpu.index) {
  monitor_.call(gpu_, request::SetQuiet{.quiet = true});
}

QuietWatch::~QuietWatch() { monitor_.post(gpu_, request::SetQuiet{.quiet = false}); }

}  // namespace gpuqual
