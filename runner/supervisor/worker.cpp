#include "runner/supervisor/worker.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "runner/user_tests/discovery.hpp"

namespace gpuqual {

Worker::Worker(const std::vector<std::string>& checks, const CheckSetup& setup,
               const std::filesystem::path& log_file, MonitorLink& monitor,
               const std::string& program)
    : process_(std::make_shared<Child>(
          std::vector<std::string>{
              program.empty() ? gpuqual_program("gpuqual-suites").string() : program,
              "--gtest_filter=" + join(checks, ":"), kSetupFlag},
          without_gtest_settings())),
      log_(log_file),
      monitor_(monitor),
      node_(setup.node) {
  process_->channel().write_line(dump(setup));
}

std::vector<EventBody> Worker::receive() {
  constexpr int kMostLinesAtOnce = 1000;
  log_.collect(process_->output());
  std::vector<EventBody> events;
  for (int count = 0; count < kMostLinesAtOnce; ++count) {
    const auto line = process_->channel().read_line();
    if (!line) break;
    try {
      const Json message = parse_bounded(*line);
      if (message.contains("op")) {
        serve(message);
        continue;
      }
      events.push_back(message.get<Event>().body);
    } catch (const std::exception&) {
      throw std::invalid_argument("sent a line that is not a message: " + clipped(*line, 80));
    }
    const auto* step = std::get_if<StepStarted>(&events.back());
    planned_ = Seconds(step != nullptr ? step->planned_seconds : 0);
    since_progress_.restart();
  }
  return events;
}

void Worker::serve(const RequestLine& asked) {
  if (std::holds_alternative<request::AwaitRendezvous>(asked.request) ||
      std::holds_alternative<request::AwaitEndOfCheck>(asked.request)) {
    waiting_ = asked;
    return;
  }
  const Gpu& gpu = node_.find(std::to_string(asked.gpu.value()));
  monitor_.forward(gpu.index, asked.request,
                   [id = asked.id, process = std::weak_ptr(process_)](Json reply) {
                     reply["id"] = id;
                     const auto alive = process.lock();
                     if (!alive) return;
                     alive->channel().write_line(dump(reply));
                     // A process that has stopped reading would hold up the supervisor at every
                     // answer.
                     if (alive->channel().is_stalled()) alive->kill_group();
                   });
}

Seconds Worker::silence() { return waiting_ ? 0s : since_progress_.elapsed() - planned_; }

void Worker::release() {
  process_->channel().write_line(dump({{"id", waiting_.value().id}, {"value", nullptr}}));
  waiting_.reset();
  since_progress_.restart();
}

std::vector<std::string> Worker::last_output() {
  log_.collect(process_->output());
  std::vector<std::string> lines = log_.last_lines();
  // Only the runtime's own words, and only those of the check that was running.
  const auto is_start = [](const std::string& line) { return line.starts_with("[ RUN      ]"); };
  lines.erase(lines.begin(), std::find_if(lines.rbegin(), lines.rend(), is_start).base());
  return lines;
}

}  // namespace gpuqual
