#include "core/judge/history/trouble.hpp"

#include <fmt/format.h>

#include "core/base/clock.hpp"
#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual::history {

GPUQUAL_ENUM_NAMES(TroubleKind, "kind", "follows-card", "stays-with-slot", "whole-node", "unplaced",
                   "growing-errors", "decline", "drop", "step")
GPUQUAL_ENUM_NAMES(Blame, "part", "card", "slot", "card-or-slot", "node", "change")

std::string day_of(int64_t time) { return utc_text(static_cast<double>(time)).substr(0, 10); }

std::string slot_of(const Stay& stay) {
  const CardSeat& seat = stay.seat;
  if (seat.slot.empty()) return seat.slot_pci;
  const bool is_bare = seat.slot.find_first_not_of("0123456789-") == std::string::npos;
  return fmt::format("{}{} ({})", is_bare ? "slot " : "", seat.slot, seat.slot_pci);
}

std::string site_of(const Stay& stay) {
  return stay.is_node() ? stay.host : stay.host + ", " + slot_of(stay);
}

std::string name_of(const FigureKey& figure) {
  const std::string name = figure.of->check + ' ' + figure.name;
  return figure.of->xnack ? fmt::format("{} (XNACK {})", name, to_string(*figure.of->xnack)) : name;
}

std::string amount_of(double value, const FigureKey& figure) {
  return trimmed(figure_text(value) + ' ' + figure.unit);
}

std::set<std::string> hosts_with(const Trouble& trouble) {
  std::set<std::string> hosts;
  for (const Stay* stay : trouble.stays) hosts.insert(stay->host);
  return hosts;
}

std::string subject_of(const Trouble& trouble) {
  const Stay& stay = *trouble.where;
  if (trouble.blames == Blame::kChange) return trouble.change;
  if (trouble.blames == Blame::kNode) return some_of(hosts_with(trouble));
  if (trouble.blames == Blame::kSlot) return site_of(stay);
  if (!stay.is_followed) return "The card in " + site_of(stay);
  return fmt::format("Card {} in {}", stay.card, site_of(stay));
}

const char* advice_for(const Trouble& trouble) {
  if (trouble.blames == Blame::kChange) {
    return "No card is at fault. Undo the change on one host and run again. If the speed comes "
           "back, report it to whoever made the change.";
  }
  if (trouble.blames == Blame::kNode) {
    return "Look at what the GPUs share: cooling, power, the baseboard and the software.";
  }
  if (trouble.kind == TroubleKind::kGrowingErrors && trouble.blames == Blame::kCard) {
    return "Run `gpuqual run --filter Memory,Ras` on it. If the count goes on growing, return the "
           "card with this record.";
  }
  if (trouble.kind == TroubleKind::kDecline) {
    return "Check its heat sink and airflow, and its temperature and clock in the latest report. "
           "If those are like its siblings', return the card with this record.";
  }
  if (trouble.blames == Blame::kCard) {
    return "Keep the card out of service, and return it with this record. Its hosts are not at "
           "fault.";
  }
  if (trouble.blames == Blame::kSlot) {
    return "Keep the slot empty until its riser, cables, power and airflow are checked. Do not "
           "return the cards.";
  }
  return "Swap the card with a healthy one in another slot, run the same checks on both, and add "
         "those runs.";
}

}  // namespace gpuqual::history
