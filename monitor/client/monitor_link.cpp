#include "monitor/client/monitor_link.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/base/clipped.hpp"
#include "core/base/json.hpp"

namespace gpuqual {
namespace {

std::string request_line(int64_t id, const std::string& op, std::optional<int> gpu,
                         const Json& arguments) {
  return dump({{"id", id}, {"op", op}, {"gpu", gpu}, {"arguments", arguments}});
}

}  // namespace

MonitorLink::MonitorLink() { start(); }

void MonitorLink::start() {
  monitor_ = std::make_unique<Child>(std::vector{sibling_program("gpuqual-monitor").string()});
  channel_ = &monitor_->channel();
}

void MonitorLink::post(const std::string& op, std::optional<int> gpu, const Json& arguments,
                       OnReply on_reply) {
  ++next_id_;
  if (op == "take-power") {
    leased_.insert(*gpu);
    lost_leases_.erase(*gpu);
  } else if (op == "quiet" && arguments == true) {
    quiet_.insert(*gpu);
  } else if (op == "quiet") {
    quiet_.erase(*gpu);
  } else if (op.ends_with("-power") && gpu && lost_leases_.contains(*gpu)) {
    return on_reply({{"id", next_id_}, {"error", "gpuqual-monitor ended while it held the GPU"}});
  } else if (op == "release-power") {
    leased_.erase(*gpu);
  }
  const Request& request =
      pending_[next_id_] = {op, request_line(next_id_, op, gpu, arguments), std::move(on_reply)};
  channel_->write_line(request.line);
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
  channel_->write_line(request_line(0, "adopt", std::nullopt, node_));
  for (const int gpu : quiet_) channel_->write_line(request_line(0, "quiet", gpu, true));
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

void MonitorLink::receive(Seconds patience) {
  for (auto line = channel_->read_line(patience); line; line = channel_->read_line()) {
    const Json reply = Json::parse(*line, nullptr, /*allow_exceptions=*/false);
    // It died in mid-line, or a library wrote to the wrong descriptor.
    if (!reply.contains("id") || !reply["id"].is_number_integer()) continue;
    auto request = pending_.extract(reply.at("id").get<int64_t>());
    if (request) request.mapped().on_reply(reply);
  }
  collect_output();
  if (!channel_->ended()) return;
  const std::string error = "gpuqual-monitor has ended" + last_words_;
  auto unanswered = std::exchange(pending_, {});
  if (restarts_left_ > 0) restart();
  for (auto& [id, request] : unanswered) {
    if (!channel_->ended() && !request.op.ends_with("-power")) {
      channel_->write_line(request.line);
      pending_[id] = std::move(request);
    } else {
      request.on_reply({{"id", id}, {"error", error}});
    }
  }
}

Json MonitorLink::call(const std::string& op, std::optional<int> gpu, const Json& arguments,
                       Seconds patience) {
  Json reply;
  post(op, gpu, arguments, [&reply](const Json& arrived) { reply = arrived; });
  const int64_t id = next_id_;
  for (const auto began = Clock::now(); reply.is_null(); receive(patience - since(began))) {
    if (since(began) < patience) continue;
    pending_.erase(id);
    throw MonitorTimeout(fmt::format("the management library gave no answer to '{}' within {:g} s",
                                     op, patience.count()));
  }
  if (reply.contains("error")) throw MonitorError(reply["error"].get<std::string>());
  return reply.at("value");
}

// NVML can take many seconds to start on a node with several GPUs.
Inventory MonitorLink::inventory() { return call("inventory", std::nullopt, nullptr, 30s); }

Sample MonitorLink::sample(const Gpu& gpu) { return call("sample", gpu.index, nullptr); }

}  // namespace gpuqual
