// What keeps a hunt that has seen no failure from being an answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/repro/trial.hpp"

namespace gpuqual::repro {

// The planned conditions under which no trial has passed or failed. Those that were skipped do not
// exist on this node, and are not among them.
std::vector<Conditions> untried_conditions(const std::vector<Subject>& subjects,
                                           const Trials& trials);

// The same in as few words as will do: "XNACK on" stands for all conditions that have it.
std::vector<std::string> name_untried(const std::vector<Subject>& subjects, const Trials& trials);

// A trial that takes longer is overdue. None until one of its check or command has passed.
std::optional<Seconds> time_allowed(const Conditions& conditions, const Trials& trials);

}  // namespace gpuqual::repro
