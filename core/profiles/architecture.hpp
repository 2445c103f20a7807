// What gpuqual knows of a GPU target. The facts are in architectures.toml.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/inventory.hpp"

namespace gpuqual {

// Who chooses the XNACK mode, after the driver's kfd_process_xnack_mode().
enum class XnackChoice { kNone, kAtBoot, kByProcessButNotInGuests, kByProcess };

// The defaults promise nothing, and stand for a target that is not known.
struct Architecture {
  // Operations a clock and CU, by type: fp64, fp32, fp16, bf16, int8 or fp8.
  std::map<std::string, int> vector_rates;
  std::map<std::string, int> matrix_rates;
  std::optional<int> fp64_rate_of_server_parts;  // where a chip is sold with two
  std::vector<std::string> consumer_skus;        // those that lack that rate, and ECC
  std::optional<int> highest_fp64_rate;          // where a card may outrun the rate for its limits
  int matrix_generation = 0;                     // of CDNA; 0 without such matrix cores
  int burn_vector_rounds = 2;
  int burn_matrix_rounds = 0;

  std::optional<int> memory_transfers_per_clock;
  std::optional<double> copy_engine_gbs;  // the most that one is built for
  bool has_infinity_cache = false;
  double ecc_share_of_memory = 0;  // that the driver does not list while ECC is on

  XnackChoice xnack = XnackChoice::kNone;
  std::vector<int> float_atomic_bits;  // the widths that have an instruction for adding
  bool forwards_all_atomics = false;   // to the fabric, and stands in for those that PCIe lacks

  bool retires_pages_by_rows = false;  // newer drivers tolerate as many as its spare rows hold
  // On other GPUs, the file that sets this clock's range overclocks and sets voltages.
  bool has_stepless_clock = false;
  bool has_unrated_xgmi = false;  // the driver gives no link a rate, but a bridge joins every pair

  // These are stated as lacks, so that a target that is not known is still asked.
  bool lacks_ecc = false;
  bool lacks_xgmi_link_states = false;
};

const Architecture& architecture_of(const std::string& target);

// Whether architectures.toml has it.
bool is_known_target(const std::string& target);

// Whether it has a profile, and is not a consumer card with a chip that servers have too.
bool is_server_part(const Gpu& gpu);

// Why XNACK on does not apply to this GPU, and what would change that; nothing if it should work.
std::optional<std::string> why_no_xnack(const Gpu& gpu, const Inventory& node);

// A process has one mode for all the GPUs that it may open, even those that a mask hides from it.
// So one without XNACK, such as a display's, denies it to the others.
std::optional<std::string> what_keeps_xnack_off(const Inventory& node);

}  // namespace gpuqual
