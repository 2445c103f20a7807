// Scripts that stand in for other programs, and note how they are called.
#pragma once

#include "core/base/text.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {

class StandIns : public Scratch {
 public:
  // In `body`, $here is this folder.
  void program(const std::string& name, const std::string& body) const {
    write("bin/" + name, "#!/bin/sh\nhere=" + shell_command({path()}) + "\necho \"$*\" >>\"$here/" +
                             name + ".calls\"\n" + body + "\n");
    permissions(path() / "bin" / name, std::filesystem::perms::owner_all);
  }

  Words calls(const std::string& name) const { return split(read(name + ".calls"), "\n"); }
  std::string search_path() const { return *this / "bin" + ":/usr/bin:/bin"; }
};

}  // namespace gpuqual::test
