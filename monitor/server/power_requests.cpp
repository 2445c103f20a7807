#include "monitor/server/power_requests.hpp"

#include <system_error>

#include "core/base/json.hpp"

namespace gpuqual::monitor {

Json PowerRequests::take(const Gpu& gpu) {
  if (!gpu.is_amd()) throw std::invalid_argument("only AMD GPUs have their power controlled");
  release();
  lease_ = std::make_unique<PowerLease>(gpu);
  taken_ = true;
  return lease_->original();
}

Json PowerRequests::set(const PowerSettings& wanted) {
  if (!lease_) throw std::invalid_argument("the original power settings are not saved");
  try {
    return {{"read_back", lease_->apply(wanted)}};
  } catch (const SettingRefused& refusal) {
    return {{"refused", refusal.what()}};
  } catch (const std::system_error& error) {
    const int number = error.code().value();
    if (number != EACCES && number != EPERM && number != EROFS) return {{"failed", error.what()}};
    throw std::runtime_error(std::string("power control needs root and a writable /sys: ") +
                             error.what());
  }
}

Json PowerRequests::release() {
  Json reply;
  try {
    if (lease_) lease_->restore();
  } catch (const std::runtime_error& error) {
    reply["failed"] = error.what();
  }
  lease_.reset();  // also after a failure, so that `gpuqual restore` can try again
  taken_ = false;
  return reply;
}

}  // namespace gpuqual::monitor
