// Runs made of generated events, and readers of what the formats make of them.
#pragma once

#include <gmock/gmock.h>

#include <random>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "reports/formats.hpp"
#include "reports/timeline.hpp"

namespace gpuqual::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Story {
 public:
  // A run on `gpus` like GPUs, begun at 2026-01-01T00:00:00Z.
  explicit Story(int gpus, RunStarted start = {});

  Story& at(double time, EventBody body);
  // The check starts at `time`, and its result follows after `result.seconds`.
  Story& check(double time, const Result& result);
  Story& finish(double time) { return at(time, RunFinished()); }

  Replay replay() const;
  std::string written(const std::string& format) const;

  std::vector<Event> events;
};

std::string pci_of_gpu(int gpu);

// A run in which every field of text comes from `text`, and every figure from `number`.
Story story_of(const std::function<std::string()>& text, const std::function<double()>& number,
               std::mt19937& random);

// Each reader throws at the first thing that its format forbids.
using CsvRows = std::vector<std::vector<std::string>>;
CsvRows read_csv(const std::string& text);
// By series: `name{labels}`.
std::map<std::string, double> read_prometheus(const std::string& text);
std::vector<Json> read_ocp(const std::string& text);
// What a reader sees: the text between the tags, with a '|' after each cell.
std::string read_html(const std::string& page);

// The artifacts of this kind, of runs and steps alike.
std::vector<Json> ocp_artifacts(const std::vector<Json>& lines, const std::string& kind);

size_t count_of(std::string_view text, std::string_view piece);

}  // namespace gpuqual::test
