// DRM_IOCTL_VERSION and DRM_IOCTL_AMDGPU_INFO, with the layouts of the kernel's interface.
#include "emulator/preload/drm.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace gpuqual::vnode {
namespace {

struct DrmVersion {
  struct Text {
    size_t length;
    char* characters;
  };
  int major, minor, patch;
  Text name, date, description;
};

struct DrmInfoRequest {
  enum Query : uint32_t {
    kAccelerationWorks = 0x00,
    kEngineCount = 0x03,
    kRegister = 0x15,
    kDevice = 0x16,
    kVbios = 0x1b
  };
  void* reply;
  uint32_t reply_size;
  Query query;
  uint32_t subject;  // the kind of engine, or the part of the VBIOS
};

struct DrmVbiosInfo {
  static constexpr uint32_t kSubject = 3;

  std::array<char, 64> name, part_number;
  uint32_t version, padding;
  std::array<char, 32> version_text, date;
};

struct DrmDeviceInfo {
  uint32_t device_id, chip_revision, external_revision, pci_revision, family;
  uint32_t shader_engines, arrays_per_engine, counter_khz;
  uint64_t engine_khz, memory_khz;
  uint32_t active_cus;
  std::array<uint32_t, 21> unused;
  uint64_t is_apu;  // the lowest bit of a word of flags
  uint64_t first_address, last_address;
  uint32_t address_alignment;
  std::array<uint32_t, 3> unused_sizes;
  uint32_t vram_type, vram_bits;
};

void fill_in(DrmVersion::Text& field, std::string_view text) {
  if (field.characters) text.copy(field.characters, field.length);
  field.length = text.size();
}

template <class Reply>
int answer(const DrmInfoRequest& request, const Reply& reply) {
  std::memset(request.reply, 0, request.reply_size);
  std::memcpy(request.reply, &reply, std::min<size_t>(request.reply_size, sizeof reply));
  return 0;
}

// The kinds are graphics, compute and copy, and then the video engines, which this GPU lacks.
uint32_t count_engines(uint32_t kind) {
  constexpr std::array<uint32_t, 3> kCounts{1, 1, kSdmaEngines};
  return kind < kCounts.size() ? kCounts.at(kind) : 0;
}

DrmVbiosInfo vbios_info(const NodeConfig& config, int gpu) {
  DrmVbiosInfo info{};
  const auto put = [](auto& field, std::string_view text) {
    text.copy(field.data(), field.size() - 1);
  };
  put(info.name, config.sku().product);
  put(info.part_number, config.vbios(gpu));
  put(info.version_text, "022.040.003.043.000001");
  put(info.date, "2025/01/01 00:00");
  return info;
}

int answer_info(const NodeConfig& config, int gpu, const DrmInfoRequest& request) {
  constexpr uint32_t kVegaFamily = 141;
  constexpr uint32_t kHbm = 6;
  const Sku& sku = config.sku();
  switch (request.query) {
    case DrmInfoRequest::kAccelerationWorks:
      return answer(request, uint32_t{1});
    case DrmInfoRequest::kEngineCount:
      return answer(request, count_engines(request.subject));
    case DrmInfoRequest::kVbios:
      return request.subject == DrmVbiosInfo::kSubject ? answer(request, vbios_info(config, gpu))
                                                       : EINVAL;
    case DrmInfoRequest::kRegister:
      return answer(request, uint32_t{0});
    case DrmInfoRequest::kDevice:
      return answer(request, DrmDeviceInfo{.device_id = config.device_id(gpu),
                                           .pci_revision = sku.revision,
                                           .family = kVegaFamily,
                                           .shader_engines = sku.chip.engines_per_xcd,
                                           .arrays_per_engine = 1,
                                           .counter_khz = 100'000,
                                           .engine_khz = sku.engine_mhz.back() * 1000,
                                           .memory_khz = sku.memory_mhz.back() * 1000,
                                           .active_cus = config.cus(gpu),
                                           .is_apu = sku.shares_host_memory,
                                           .first_address = 0x10000,
                                           .last_address = uint64_t{1} << 47,
                                           .address_alignment = 4096,
                                           .vram_type = kHbm,
                                           .vram_bits = sku.chip.memory_bus_bits});
  }
  return EINVAL;
}

}  // namespace

int drm_ioctl(const NodeConfig& config, int gpu, unsigned number, void* argument) {
  constexpr unsigned kVersion = 0x00;
  constexpr unsigned kInfo = 0x45;
  if (config.is_off_bus(gpu)) return ENODEV;
  if (number == kInfo) return answer_info(config, gpu, *static_cast<DrmInfoRequest*>(argument));
  if (number != kVersion) return EINVAL;
  auto& version = *static_cast<DrmVersion*>(argument);
  version.major = 3;
  version.minor = 59;
  version.patch = 0;
  fill_in(version.name, "amdgpu");
  fill_in(version.date, "20150101");
  fill_in(version.description, "AMD GPU");
  return 0;
}

}  // namespace gpuqual::vnode
