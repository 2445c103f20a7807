// Writes the files of one directory of a node.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/sysfs/attributes.hpp"
#include "emulator/sysfs/marks.hpp"

namespace gpuqual::vnode {

using Properties = std::vector<std::pair<std::string_view, uint64_t>>;

// Everything here throws std::system_error.
class Folder {
 public:
  explicit Folder(std::filesystem::path path);

  // A folder below this one, made if it is not there.
  Folder operator/(std::string_view name) const { return Folder(path_ / name); }
  Folder operator/(size_t number) const { return *this / std::to_string(number); }
  std::string name() const { return path_.filename(); }

  // A read-only file with `text`, ended by a line break.
  void put(std::string_view name, std::string_view text) const;
  void put(std::string_view name, uint64_t number) const { put(name, std::to_string(number)); }
  // The "properties" file of KFD's topology.
  void put(const Properties& properties) const;
  void put_marked(std::string_view name, Mark mark, uint64_t size) const;
  // The live attributes of a GPU that belong in this kind of folder.
  void put_attributes(Attribute::Home home, const NodeConfig& config, int gpu,
                      int process_slot = 0) const;
  void link(std::string_view name, const Folder& target) const;
  void remove() const { std::filesystem::remove_all(path_); }

 private:
  void create(std::string_view name, mode_t mode, std::string_view text, uint64_t size) const;

  std::filesystem::path path_;
};

}  // namespace gpuqual::vnode
