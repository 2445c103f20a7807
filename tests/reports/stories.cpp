#include "tests/reports/stories.hpp"

#include <fmt/format.h>

#include <sstream>

namespace gpuqual::test {

std::string pci_of_gpu(int gpu) { return fmt::format("0000:{:02x}:00.0", 3 + gpu); }

Story::Story(int gpus, RunStarted start) {
  if (start.host.empty()) start.host = "n01";
  if (start.started.empty()) start.started = "2026-01-01T00:00:00Z";
  NodeSeen node;
  for (int i = 0; i < gpus; ++i) {
    node.gpus.push_back({.index = i, .pci = pci_of_gpu(i), .sku = "mi210", .gfx = "gfx90a"});
  }
  at(0, start).at(0, node);
}

Story& Story::at(double time, EventBody body) {
  events.push_back({time, std::move(body)});
  return *this;
}

Story& Story::check(double time, const Result& result) {
  return at(time, CheckStarted{result}).at(time + result.seconds, result);
}

Replay Story::replay() const {
  return [this](const EventVisitor& visit) {
    for (const Event& event : events) visit(event);
  };
}

std::string Story::written(const std::string& format) const {
  const Run run = run_from(replay());
  std::ostringstream text;
  find_format(format).write({run, replay()}, text);
  return text.str();
}

Story story_of(const std::function<std::string()>& text, const std::function<double()>& number,
               std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const int gpus = below(4);
  Story story(gpus, {.version = text(),
                     .host = text(),
                     .started = below(2) == 0 ? text() : "",
                     .command = text(),
                     .virtual_node = text(),
                     .config = TextFile{text(), text()},
                     .baseline = TextFile{text(), text()}});
  auto& node = std::get<NodeSeen>(story.events.back().body);
  node.amdgpu_parameters = {{text(), text()}};
  node.kernel_command_line = text();
  for (Gpu& gpu : node.gpus) {
    for (std::string* field : {&gpu.pci, &gpu.sku, &gpu.gfx, &gpu.name, &gpu.unique_id,
                               &gpu.hive_id, &gpu.compute_partition, &gpu.memory_partition}) {
      *field = text();
    }
    gpu.firmware = {{text(), text()}};
    gpu.xgmi_gbs = {{text(), number()}};
  }
  story.at(0, VersionsSeen{{{text(), text()}}});

  const std::vector<std::string> checks = {text(), text(), text() + "." + text()};
  const std::vector<std::string> names = {text(), text(), "GPU 0 to GPU 1", "GPU 1 to all"};
  double time = 0;
  for (int i = below(12); i > 0; --i) {
    Result result{{checks[below(3)]}, static_cast<Status>(below(7)), text(), 1.0 * below(100)};
    if (below(3) > 0) result.gpu = below(gpus + 1);
    if (below(3) > 0) result.xnack = static_cast<Xnack>(below(2));
    result.step = text();
    result.repeat = text();
    result.notes = {{text(), "not judged" + text()}};
    result.evidence = Evidence{{{1, text(), text(), text()}}, {text()}, {{text()}}};
    result.measurements = {{names[below(4)], number(), text(), number(), text()},
                           {names[below(4)], number(), "GB/s"}};
    result.measurements.back().ceiling = number();
    result.measurements.back().ceiling_source = text();
    story.at(time, CheckStarted{result});
    story.at(time, Sample{below(gpus + 1),
                          time,
                          {{text(), number()}, {"power_w", number()}},
                          static_cast<SleepState>(below(4))});
    story.at(time += result.seconds, result);
    story.at(time, Finding{text(), static_cast<Severity>(below(3)), text(),
                           attributed(result, text()), text()});
  }
  if (below(2) == 0) story.at(time, RunFinished{text()});
  return story;
}

size_t count_of(std::string_view text, std::string_view piece) {
  size_t count = 0;
  for (size_t at = text.find(piece); at != std::string::npos; at = text.find(piece, at + 1))
    ++count;
  return count;
}

}  // namespace gpuqual::test
