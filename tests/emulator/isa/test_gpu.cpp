// Loads a code object and launches its kernels, as the ROCm runtime would.
#include "tests/emulator/isa/test_gpu.hpp"

#include <elf.h>

#include <fstream>
#include <span>
#include <sstream>

namespace gpuqual::vnode {
namespace {

constexpr uint64_t kNullPageBytes = 4096;
constexpr size_t kHiddenArgumentBytes = 256;

template <class T>
std::span<const T> table_at(const std::string& file, size_t offset, size_t count) {
  return {reinterpret_cast<const T*>(&file.at(offset)), count};
}

}  // namespace

MemorySpan IdentitySpace::translate(uint64_t address, bool /*write*/) {
  if (address < kNullPageBytes) throw PageFault{address};
  MemorySpan span = special_;
  if (address < special_.begin || address >= special_.end) {
    span = {.begin = address / span_bytes * span_bytes, .writable = true};
    span.end = span.begin + span_bytes;
    if (address < special_.begin) span.end = std::min(span.end, special_.begin);
    if (address >= special_.end) span.begin = std::max(span.begin, special_.end);
  }
  span.host = reinterpret_cast<std::byte*>(span.begin);
  return span;
}

TestGpu::TestGpu() {
  queue_.group_segment_aperture_base_hi = 0x10000;
  queue_.private_segment_aperture_base_hi = 0x20000;
  dispatch_.queue = &queue_;
  dispatch_.queue_address = reinterpret_cast<uint64_t>(&queue_);
  dispatch_.packet_address = reinterpret_cast<uint64_t>(&dispatch_.packet);
  load_code_object();
  invalidate_code();
}

void TestGpu::load_code_object() {
  std::ostringstream contents;
  contents << std::ifstream(GPUQUAL_BINARY_DIR "/tests/emulator/isa/" + GetParam() + ".co").rdbuf();
  const std::string file = contents.str();
  const Elf64_Ehdr& header = table_at<Elf64_Ehdr>(file, 0, 1)[0];
  for (const Elf64_Phdr& segment : table_at<Elf64_Phdr>(file, header.e_phoff, header.e_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    image_.resize(std::max(image_.size(), segment.p_vaddr + segment.p_memsz));
    file.copy(&image_[segment.p_vaddr], segment.p_filesz, segment.p_offset);
  }
  const auto sections = table_at<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM) continue;
    const size_t count = section.sh_size / sizeof(Elf64_Sym);
    for (const Elf64_Sym& symbol : table_at<Elf64_Sym>(file, section.sh_offset, count)) {
      symbols_[&file[sections[section.sh_link].sh_offset + symbol.st_name]] = symbol.st_value;
    }
  }
}

DispatchResult TestGpu::launch_packed(const std::string& kernel, Grid grid,
                                      std::vector<std::byte> kernargs) {
  // Code object version 5 has the launch's shape after the arguments.
  kernargs.resize((kernargs.size() + 7) / 8 * 8);
  for (const uint32_t count : {grid.groups, 1U, 1U}) append(kernargs, count);
  for (const int size : {int{grid.group_size}, 1, 1}) append(kernargs, static_cast<uint16_t>(size));
  kernargs.resize(kernargs.size() + kHiddenArgumentBytes);

  const char* descriptor = &image_[symbols_.at(kernel + ".kd")];
  hsa_kernel_dispatch_packet_t& packet = dispatch_.packet;
  packet = {.workgroup_size_x = grid.group_size,
            .workgroup_size_y = grid.group_depth,
            .workgroup_size_z = grid.group_depth,
            .grid_size_x = grid.groups * grid.group_size,
            .grid_size_y = grid.depth,
            .grid_size_z = grid.depth,
            .kernel_object = reinterpret_cast<uint64_t>(descriptor),
            .kernarg_address = kernargs.data()};
  std::memcpy(&packet.group_segment_size, descriptor, 4);
  std::memcpy(&packet.private_segment_size, descriptor + 4, 4);
  return run_dispatch(gpu_, memory_, dispatch_);
}

}  // namespace gpuqual::vnode
