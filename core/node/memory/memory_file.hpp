// The file that holds the node's memory.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "core/node/memory/node_memory.hpp"

namespace gpuqual {

struct DamagedMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class MemoryFile {
 public:
  // That of this node: in GPUQUAL_MEMORY_DIR, or else in /var/lib/gpuqual. A rehearsal has a file
  // of another name, which by default lasts as long as its virtual node.
  static MemoryFile of_node(bool is_virtual);

  MemoryFile(std::filesystem::path folder, std::string name)
      : folder_(std::move(folder)), name_(std::move(name)) {}

  std::filesystem::path path() const { return folder_ / (name_ + ".json"); }

  // None if there is no file. Throws DamagedMemory, or std::runtime_error for a later version.
  std::optional<NodeMemory> read() const;

  // Applies `change` to what the file holds, and stores the outcome, while no other run can.
  // If that cannot be done it throws, and the file stays as it was.
  void update(const std::function<void(NodeMemory&)>& change) const;

 private:
  std::filesystem::path folder_;
  std::string name_;
};

}  // namespace gpuqual
