// Files and links in a node's directory.
#include "emulator/sysfs/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <system_error>

namespace gpuqual::vnode {

Folder::Folder(std::filesystem::path path) : path_(std::move(path)) {
  std::filesystem::create_directories(path_);
}

void Folder::create(std::string_view name, mode_t mode, std::string_view text,
                    uint64_t size) const {
  const std::filesystem::path file = path_ / name;
  const int fd = open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const bool written = fd >= 0 && fchmod(fd, mode) == 0 &&
                       (text.empty() ? ftruncate(fd, static_cast<off_t>(size)) == 0
                                     : write(fd, text.data(), text.size()) == std::ssize(text));
  const int error = errno;
  close(fd);
  if (!written) throw std::system_error(error, std::generic_category(), file);
}

void Folder::put(std::string_view name, std::string_view text) const {
  create(name, 0444, fmt::format("{}{}", text, text.ends_with('\n') ? "" : "\n"), 0);
}

void Folder::put(const Properties& properties) const {
  std::string text;
  for (const auto& [key, value] : properties) text += fmt::format("{} {}\n", key, value);
  create("properties", 0444, text, 0);
}

void Folder::put_marked(std::string_view name, Mark mark, uint64_t size) const {
  create(name, mode_with(mark), "", size);
}

void Folder::put_attributes(Attribute::Home home, const NodeConfig& config, int gpu,
                            int process_slot) const {
  for (AttributeId id{0, gpu, process_slot}; id.index < attributes().size(); ++id.index) {
    const Attribute& attribute = id.attribute();
    if (attribute.home != home || !attribute.exists(config, gpu)) continue;
    if (attribute.source == Attribute::kFirmware && config.has(FaultKind::kVirtualFunction))
      continue;
    std::string name(attribute.name);
    if (home == Attribute::kProcess) name += std::to_string(NodeConfig::kfd_id(gpu));
    std::filesystem::create_directories((path_ / name).parent_path());
    put_marked(name, Mark::kAttribute, id.number());
  }
}

// Relative, as in sysfs, so that the link stays within the node.
void Folder::link(std::string_view name, const Folder& target) const {
  const std::filesystem::path way = target.path_.parent_path().lexically_relative(path_);
  std::filesystem::create_symlink(way / target.name(), path_ / name);
}

}  // namespace gpuqual::vnode
