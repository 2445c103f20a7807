#include "core/node/power/lease.hpp"

#include <fmt/format.h>

#include "core/base/enum_names.hpp"
#include "core/profiles/architecture.hpp"

namespace gpuqual {
namespace {

void put_back(const ControlFiles& files, const PowerSettings& original) {
  std::string errors;
  // Apart, so that trouble with one does not keep the other from coming back.
  for (const PowerSettings& part : {PowerSettings{original.level, original.clock_limit_mhz},
                                    PowerSettings{.cap_watts = original.cap_watts}}) {
    try {
      files.apply(part);
    } catch (const std::runtime_error& error) {
      errors += fmt::format("; {}", error.what());
    }
  }
  if (const PowerControls now = files.read(); !now.show(original)) {
    throw std::runtime_error(fmt::format("the settings ({}) did not come back: the GPU shows {}{}",
                                         describe(original), describe(now.settings), errors));
  }
}

Recovery restore_from_record(const PackageLock& lock, const PowerPaths& paths) {
  const std::optional<PowerRecord> record = lock.read_record();
  if (!record) return {};
  const std::string boot = boot_id(paths.root);
  if (!boot.empty() && !record->boot_id.empty() && boot != record->boot_id) {
    lock.remove_record();
    return {Recovered::kByReboot, record->pci, "a reboot has reset the settings that a run left"};
  }
  put_back({sysfs::pci_device(record->pci, paths.root), record->stepless}, record->original);
  lock.remove_record();
  return {Recovered::kRestored, record->pci, "restored " + describe(record->original)};
}

}  // namespace

PowerLease::PowerLease(const Gpu& gpu, PowerPaths paths)
    : paths_(std::move(paths)),
      lock_(paths_.state, gpu.package),
      files_(sysfs::pci_device(gpu.pci, paths_.root), architecture_of(gpu.gfx).has_stepless_clock) {
  restore_from_record(lock_, paths_);
  original_ = files_.read();
  if (original_.settings == PowerSettings()) return;  // then no change is permitted either
  lock_.write_record({boot_id(paths_.root), gpu.pci, original_.stepless, original_.settings});
}

PowerControls PowerLease::apply(const PowerSettings& wanted) const {
  if (!original_.permit(wanted)) {
    throw std::invalid_argument(fmt::format("gpuqual does not go from {} to {}",
                                            describe(original_.settings), describe(wanted)));
  }
  files_.apply(wanted);
  return files_.read();
}

void PowerLease::restore() const {
  put_back(files_, original_.settings);
  lock_.remove_record();
}

Recovery recover_package(const std::string& package, const PowerPaths& paths) {
  try {
    return restore_from_record(PackageLock(paths.state, package), paths);
  } catch (const RecordInUse& in_use) {
    return {Recovered::kInUse, package, fmt::format("left alone: {}", in_use.what())};
  } catch (const std::exception& error) {
    return {Recovered::kFailed, package, error.what()};
  }
}

GPUQUAL_ENUM_NAMES(Recovered, "outcome", "nothing-left", "restored", "by-reboot", "in-use",
                   "failed")
GPUQUAL_JSON_FIELDS(Recovery, outcome, pci, message)

}  // namespace gpuqual
