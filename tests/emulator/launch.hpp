// Runs shell commands, on a virtual node or beside one.
#pragma once

#include <string>
#include <string_view>

namespace gpuqual::vnode {

struct Outcome {
  int status = 0;      // as a shell gives it
  std::string output;  // stdout and stderr

  // The number on the last line that starts with `name`; NaN if there is none.
  double operator[](const std::string& name) const;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// In the script, "$VNODE" is the launcher and `probe` is vnode-probe.
Outcome run_shell(const std::string& script);

// `node` is the launcher's arguments. The script starts in the sysfs folder of GPU 0, if any.
Outcome run_on(const std::string& node, const std::string& script);

bool has_code_for(std::string_view gfx);

}  // namespace gpuqual::vnode
