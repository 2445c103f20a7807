// A hunt: what it is after on which GPUs, and what has come of it.
#pragma once

#include <ostream>
#include <set>

#include "core/judge/site/site.hpp"
#include "core/model/inventory.hpp"
#include "core/model/run_options.hpp"
#include "runner/repro/trial.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::repro {

struct HuntRequest {
  RunOptions run;
  Site site;
  std::optional<std::filesystem::path> from;
  std::vector<std::string> command;
  std::optional<Conditions> recorded;  // of the command's trial that `from` is, if it is one
  std::set<std::string> given;         // the names of the options that were typed

  // If `from` is a trial of a command, takes over its conditions and, unless one is given, its
  // command and working folder. Throws for a command that a hunt of this user did not record here.
  void adopt_recorded_command();

  // Throws std::invalid_argument for an option that would have no effect.
  void validate() const;
};

// Returns the exit code, and throws on bad input.
int hunt_down(const HuntRequest& request);

// The node of the run in `folder`, if that was a virtual one.
std::optional<VirtualNode> recorded_virtual_node(const std::filesystem::path& folder);

struct Hunt {
  HuntRequest request;  // with what it takes over from the run that it starts from
  Inventory node;
  std::vector<Gpu> gpus;  // that it may use
  std::vector<Subject> subjects;
  std::set<std::string> notes;  // such as what is not varied, and why
  Trials trials;
  std::optional<std::string> cut_short;  // why, if it was
  std::optional<Trial> unfinished;       // the last, if it was overdue when the hunt stopped
  bool lost_gpu = false;

  std::vector<Gpu> gpus_of(const Conditions& conditions) const;
};

// Throws std::invalid_argument if the request names nothing that can be repeated.
Hunt prepare_hunt(const HuntRequest& request, const Inventory& node);

// Lets `repro --from` repeat the trial of a command whose journal is in `folder`.
void record_command(const HuntRequest& request, const Conditions& conditions,
                    const std::filesystem::path& folder);

// The variables that show a program just these GPUs. None if they cannot be told from the others.
std::optional<Environment> mask_for(const std::vector<Gpu>& gpus, const Inventory& node);

// What the hunt has found: for scripts, for people and as repro.json.
int exit_code(const Hunt& hunt);
std::string conclusion_text(const Hunt& hunt);
std::string conclusion_json(const Hunt& hunt);
void write_conclusion_page(const Hunt& hunt, std::ostream& out);

}  // namespace gpuqual::repro
