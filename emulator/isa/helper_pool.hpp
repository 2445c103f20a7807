// Threads that help whichever queue has a large dispatch, one for each further core.
#pragma once

#include <functional>

namespace gpuqual::vnode::isa {

// While it lives, idle helpers may run `work`, which must not throw. None is sure to: its owner
// has to be able to do everything alone.
class HelpRequest {
 public:
  explicit HelpRequest(std::function<void()> work);
  HelpRequest(const HelpRequest&) = delete;
  HelpRequest& operator=(const HelpRequest&) = delete;
  // Waits for the helpers that came.
  ~HelpRequest();

 private:
  class Pool;

  std::function<void()> work_;
  int helpers_ = 0;
};

}  // namespace gpuqual::vnode::isa
