// One process of gpuqual-suites, or of a site's program like it, as the supervisor sees it.
#pragma once

#include "core/model/check_setup.hpp"
#include "core/model/event.hpp"
#include "monitor/client/monitor_link.hpp"
#include "runner/supervisor/output_log.hpp"

namespace gpuqual {

class Worker {
 public:
  Worker(const std::vector<std::string>& checks, const CheckSetup& setup,
         const std::filesystem::path& log_file, MonitorLink& monitor,
         const std::string& program = {});

  // Returns the events that have arrived, and answers or passes on requests.
  // Throws std::invalid_argument on a line that is neither.
  std::vector<EventBody> receive();

  // For how long it has said nothing, beyond what its step planned to take. Asking for samples
  // is not progress, and waiting for others is not a hang.
  Seconds silence();

  // The two places at which it waits for release().
  bool at_rendezvous() const { return waits_for<request::AwaitRendezvous>(); }
  bool at_end_of_check() const { return waits_for<request::AwaitEndOfCheck>(); }
  void release();

  Child& process() { return *process_; }
  std::vector<std::string> last_output();

 private:
  void serve(const RequestLine& asked);

  template <class Request>
  bool waits_for() const {
    return waiting_ && std::holds_alternative<Request>(waiting_->request);
  }

  // Shared with replies that may come from the monitor after the worker is gone.
  std::shared_ptr<Child> process_;
  OutputLog log_;
  MonitorLink& monitor_;
  const Inventory node_;
  WatchedTime since_progress_;
  Seconds planned_{};
  std::optional<RequestLine> waiting_;
};

}  // namespace gpuqual
