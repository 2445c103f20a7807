// Runs the user's command so that it behaves as if it had been started in the launcher's place.
#pragma once

#include <csignal>
#include <functional>
#include <optional>

namespace gpuqual::vnode {

class CommandRunner {
 public:
  // Work to do while the command runs. It returns the seconds until it has more, if it ever has.
  using Chore = std::function<std::optional<double>()>;

  // From here on signals wait for the command, so none can cut the launcher's cleaning short.
  CommandRunner();

  // Returns the command's wait status. If the launcher is killed, so is the command, and a helper
  // process calls `clean_up`.
  int run(char* const* arguments, const std::function<void()>& clean_up, const Chore& chore) const;

 private:
  sigset_t awaited_{};
  sigset_t original_mask_{};
};

// Ends this process the way that a wait status describes.
[[noreturn]] void exit_like(int status);

}  // namespace gpuqual::vnode
