#include "core/node/driver_version.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace gpuqual {
namespace {

struct RocmRelease {
  Version rocm;
  Version driver;  // the amdgpu-dkms that came with it
};

// From the names of AMD's packages, such as amdgpu-dkms_6.2.4.50701 for ROCm 5.7.1.
constexpr RocmRelease kRocmReleases[] = {
    {{4, 5}, {5, 11, 32}}, {{5, 0}, {5, 13}},     {{5, 1}, {5, 13, 20}}, {{5, 2}, {5, 16}},
    {{5, 3}, {5, 18}},     {{5, 4}, {5, 18, 13}}, {{5, 5}, {6, 0}},      {{5, 6}, {6, 1}},
    {{5, 7}, {6, 2}},      {{6, 0}, {6, 3}},      {{6, 1}, {6, 7}},      {{6, 2}, {6, 8}},
    {{6, 3}, {6, 10}},     {{6, 4}, {6, 12}},     {{7, 0}, {6, 14}},     {{7, 1}, {6, 16}},
    {{7, 2}, {6, 16, 13}}};

auto releases_up_to(const Version& version, Version RocmRelease::*part) {
  return std::count_if(std::begin(kRocmReleases), std::end(kRocmReleases),
                       [&](const RocmRelease& release) { return release.*part <= version; });
}

}  // namespace

std::optional<Version> parse_version(const std::string& text) {
  Version version{};
  size_t parts = 0;
  const char* end = text.data() + text.size();
  for (const char* next = text.data(); parts < version.size(); ++next) {
    if (*next == '-') break;
    const auto parsed = std::from_chars(next, end, version[parts]);
    if (parsed.ec != std::errc()) break;
    ++parts;
    next = parsed.ptr;
    if (next == end || *next != '.') break;
  }
  return parts >= 2 ? std::optional(version) : std::nullopt;
}

std::optional<Version> driver_version(const Inventory& node) {
  if (node.versions.contains("amdgpu")) return parse_version(node.versions.at("amdgpu"));
  if (!node.versions.contains("kernel")) return std::nullopt;
  const std::string& kernel = node.versions.at("kernel");
  // Red Hat's and its rebuilds', and SUSE's, whose release is the service pack: 5.14.21-150500.55.
  for (const char* mark : {".el", "-150", "-160"}) {
    const size_t place = kernel.find(mark);
    if (place != std::string::npos && kernel.find('.', place + 1) != std::string::npos) {
      return std::nullopt;
    }
  }
  return parse_version(kernel);
}

std::optional<Version> loaded_hip_version(const sysfs::Path& root) {
  constexpr std::string_view kLibrary = "/libamdhip64.so.";
  const std::string maps = read_text(root / "proc/self/maps").value_or("");
  const size_t place = maps.find(kLibrary);
  if (place == std::string::npos) return std::nullopt;
  return parse_version(maps.substr(place + kLibrary.size()));
}

// A driver newer than the runtime is no fault: the kernel's interfaces only grow.
std::optional<std::string> why_driver_is_too_old(const Version& driver, const Version& runtime) {
  // AMD tests a driver with the next two releases, and from ROCm 6.4 on with those of a year.
  const int tested = driver >= Version{6, 12} ? 4 : 2;
  const auto behind =
      releases_up_to(runtime, &RocmRelease::rocm) - releases_up_to(driver, &RocmRelease::driver);
  if (behind <= tested) return std::nullopt;
  return fmt::format(
      "the driver, {}.{}.{}, is at least {} releases older than ROCm {}.{}; AMD tests up to {}",
      driver[0], driver[1], driver[2], behind, runtime[0], runtime[1], tested);
}

}  // namespace gpuqual
