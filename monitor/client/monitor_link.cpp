#include "monitor/client/monitor_link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

template <class... Requests>
bool is_any_of(const MonitorRequest& request) {
  return (std::holds_alternative<Requests>(request) || ...);
}

// A new monitor is not asked these again, since the old one may have done half of the work.
bool changes_power(const MonitorRequest& request) {
  return is_any_of<request::TakePower, request::SetPower, request::ReleasePower,
                   request::RecoverPower>(request);
}

}  // namespace

MonitorLink::MonitorLink(SensorChoice sensors)
    : MonitorLink(gpuqual_program("gpuqual-monitor"), sensors) {}

MonitorLink::MonitorLink(std::filesystem::path program, SensorChoice sensors)
    : program_(std::move(program)), sensors_(sensors) {
  start();
}

void MonitorLink::start() {
  monitor_ = std::make_unique<Child>(std::vector<std::string>{program_, to_string(sensors_)});
  channel_ = &monitor_->channel();
}

// False for a request that needs a lease which was lost with an earlier monitor.
bool MonitorLink::follow_state(std::optional<int> gpu, const MonitorRequest& request) {
  if (!gpu) return true;
  if (const auto* set = std::get_if<request::SetQuiet>(&request)) {
    quiet_.erase(*gpu);
    if (set->quiet) quiet_.insert(*gpu);
  } else if (is_any_of<request::TakePower>(request)) {
    leased_.insert(*gpu);
    lost_leases_.erase(*gpu);
  } else if (changes_power(request) && lost_leases_.contains(*gpu)) {
    return false;
  } else if (is_any_of<request::ReleasePower>(request)) {
    leased_.erase(*gpu);
  }
  return true;
}

void MonitorLink::forward(std::optional<int> gpu, const MonitorRequest& request, OnLine on_line) {
  const RequestLine line{++next_id_, gpu, request};
  if (!follow_state(gpu, request))
    return on_line({{"error", "gpuqual-monitor ended while it held the GPU"}});
  pending_[line.id] = {line, std::move(on_line)};
  channel_->write_line(dump(line));
}

void MonitorLink::keep_alive(const Inventory& node, int times,
                             std::function<void(const std::string&)> on_restart) {
  node_ = node;
  restarts_left_ = times;
  on_restart_ = std::move(on_restart);
}

void MonitorLink::restart() {
  --restarts_left_;
  const std::optional<Exit> exit = monitor_->wait(1s);
  if (exit && exit->was_told_to_stop()) {
    stopped_ = exit;
    restarts_left_ = 0;
    return;
  }
  const std::string how = (exit ? exit->describe() : "closed its channel") + last_words_;
  try {
    start();
  } catch (const std::system_error&) {
    restarts_left_ = 0;
    return;
  }
  last_words_.clear();
  lost_leases_.merge(leased_);
  post(std::nullopt, request::AdoptInventory{.node = node_});
  for (const int gpu : std::set(quiet_)) post(gpu, request::SetQuiet{.quiet = true});
  on_restart_(how);
}

// Also keeps a talkative library from blocking on a full pipe.
void MonitorLink::collect_output() {
  if (!monitor_) return;
  constexpr size_t kMostBytesAtOnce = 1 << 20;  // a flood must not hold up the caller
  constexpr size_t kLongestLastWords = 1000;
  for (size_t taken = 0; taken < kMostBytesAtOnce;) {
    const auto line = monitor_->output().read_line();
    if (!line) break;
    taken += line->size() + 1;
    if (!line->empty()) last_words_ = ": " + clipped(*line, kLongestLastWords);
  }
}

// Its silence must not be taken for a driver's. Slurm suspends and resumes the processes of a job
// one by one, hence the wait.
void MonitorLink::give_up_if_suspended() {
  if (!monitor_ || pending_.empty()) return;
  if (!monitor_->is_stopped()) return suspension_.reset();
  if (!suspension_) suspension_.emplace();
  if (suspension_->elapsed() < 2s) return;
  was_suspended_ = true;
  for (auto& [id, request] : std::exchange(pending_, {})) request.on_line({{"error", kSuspended}});
}

void MonitorLink::receive(Seconds patience) {
  for (auto line = channel_->read_line(patience); line; line = channel_->read_line()) {
    const Json reply = Json::parse(*line, nullptr, /*allow_exceptions=*/false);
    // The monitor died in mid-line, or a library wrote to the wrong descriptor.
    if (!reply.contains("id") || !reply["id"].is_number_integer()) continue;
    auto request = pending_.extract(reply.at("id").get<int64_t>());
    if (request) request.mapped().on_line(reply);
  }
  collect_output();
  if (!channel_->ended()) return give_up_if_suspended();
  const std::string error = "gpuqual-monitor has ended" + last_words_;
  auto unanswered = std::exchange(pending_, {});
  if (restarts_left_ > 0) restart();
  for (auto& [id, request] : unanswered) {
    if (!channel_->ended() && !changes_power(request.line.request)) {
      channel_->write_line(dump(request.line));
      pending_[id] = std::move(request);
    } else {
      request.on_line({{"error", error}});
    }
  }
}

Json MonitorLink::await_value(std::optional<int> gpu, const MonitorRequest& request,
                              Seconds patience) {
  Json reply;
  forward(gpu, request, [&reply](const Json& arrived) { reply = arrived; });
  const int64_t id = next_id_;
  for (const auto began = Clock::now(); reply.is_null();
       receive(std::min<Seconds>(patience - since(began), 500ms))) {
    if (since(began) < patience) continue;
    pending_.erase(id);
    throw MonitorTimeout(fmt::format("the management library gave no answer to '{}' within {:g} s",
                                     name_of(request), patience.count()));
  }
  if (reply.contains("error")) throw MonitorError(reply["error"].get<std::string>());
  return reply.at("value");
}

// NVML can take many seconds to start on a node with several GPUs.
Inventory MonitorLink::inventory(const Profiles& profiles) {
  return call(std::nullopt, request::ReadInventory{.profiles = profiles}, 30s);
}

void MonitorLink::require_chosen_sensors() {
  if (sensors_ == SensorChoice::kAuto) return;
  std::string problem;
  try {
    const std::string source = call(std::nullopt, request::AwaitSensors(), 20s);
    if (source == to_string(sensors_)) return;
    problem = "it reads none of these GPUs, which are read through " + source;
  } catch (const MonitorTimeout&) {
    return;  // a driver that blocks is a finding, which the first reading brings
  } catch (const MonitorError& error) {
    problem = error.what();
  }
  throw std::invalid_argument(fmt::format("--sensors {}: {}; leave the option out to use another",
                                          to_string(sensors_), problem));
}

QuietWatch::QuietWatch(MonitorLink& monitor, const Gpu& gpu) : monitor_(monitor), gpu_(gpu.index) {
  monitor_.call(gpu_, request::SetQuiet{.quiet = true});
}

QuietWatch::~QuietWatch() { monitor_.post(gpu_, request::SetQuiet{.quiet = false}); }

}  // namespace gpuqual
