// A hunt: what it is after on which GPUs, and what has come of it.
#pragma once

#include "core/model/inventory.hpp"
#include "runner/repro/request.hpp"
#include "runner/repro/trial.hpp"

namespace gpuqual::repro {

struct Hunt {
  HuntRequest request;  // with what it takes over from the run that it starts from
  Inventory node;
  std::vector<Gpu> gpus;  // that it may use
  std::vector<Subject> subjects;
  std::set<std::string> notes;  // such as what is not varied, and why
  Trials trials;
  std::optional<std::string> cut_short;  // why, if it was
  bool lost_gpu = false;

  std::vector<Gpu> gpus_of(const Conditions& conditions) const;
};

// Throws std::invalid_argument if the request names nothing that can be repeated.
Hunt prepare_hunt(const HuntRequest& request, const Inventory& node);

// The variables that show a program just these GPUs. None if they cannot be told from the others.
std::optional<Environment> mask_for(const std::vector<Gpu>& gpus, const Inventory& node);

}  // namespace gpuqual::repro
