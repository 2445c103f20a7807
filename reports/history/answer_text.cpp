#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/history/writers.hpp"

namespace gpuqual::history {
namespace {

// A line end in a serial must not start a line of its own.
void write_line(std::ostream& out, size_t depth, const std::string& text) {
  out << std::string(2 * depth, ' ') << join(split(printable(text), "\n"), " ") << '\n';
}

std::string intake_text(const Intake& intake) {
  std::string text = "Added " + counted(intake.added, "run");
  if (intake.updated > 0) text += fmt::format("; brought {} up to date", intake.updated);
  if (intake.known > 0) text += fmt::format("; already had {}", intake.known);
  return text + '.';
}

void write_troubles(const Answer& answer, bool past, size_t most, std::ostream& out) {
  size_t count = 0;
  for (const Trouble& trouble : answer.troubles) {
    if (trouble.is_past != past || ++count > most) continue;
    if (count == 1) out << (past ? "\nPast, and no longer counted\n" : "\nFindings\n");
    write_line(out, 1, fmt::format("{}: {}", to_string(trouble.kind), subject_of(trouble)));
    write_line(out, 2, trouble.message);
    if (past) continue;
    if (trouble.symptoms.size() > 1) write_line(out, 2, "Shown by: " + some_of(trouble.symptoms));
    write_line(out, 2, std::string("Next: ") + advice_for(trouble));
  }
  if (count > most) write_line(out, 1, fmt::format("and {} more; --json has all", count - most));
}

}  // namespace

std::string visit_text(const Visit& visit) {
  const std::string first = day_of(visit.first_seen);
  const std::string last = day_of(visit.last_seen);
  return fmt::format("{}: {}, {}", site_of(*visit.stay),
                     counted(static_cast<size_t>(visit.runs), "run"),
                     first == last ? first : first + " to " + last);
}

void write_text(const Answer& answer, std::ostream& out) {
  constexpr size_t kMostFindings = 50;
  constexpr size_t kMostPast = 10;
  constexpr size_t kMostCards = 16;
  constexpr size_t kMostVisits = 12;
  if (const auto& node = answer.record->virtual_node) write_line(out, 0, rehearsal_notice(*node));
  if (answer.intake) write_line(out, 0, intake_text(*answer.intake));
  write_line(out, 0, extent_of(answer) + '.');
  if (!answer.cards.empty() && answer.cards.size() <= kMostCards) {
    out << "\nCards\n";
    for (const CardHistory& card : answer.cards) {
      write_line(out, 1,
                 fmt::format("{} ({}): {}", card.latest().card, card.latest().kind,
                             to_string(card.standing)));
      const size_t earlier = card.visits.size() - std::min(card.visits.size(), kMostVisits);
      if (earlier > 0) write_line(out, 2, counted(earlier, "earlier stay") + " in --json");
      for (size_t i = earlier; i < card.visits.size(); ++i) {
        write_line(out, 2, visit_text(card.visits[i]));
      }
    }
  }
  write_troubles(answer, false, kMostFindings, out);
  write_troubles(answer, true, kMostPast, out);
  if (!answer.notes.empty()) out << "\nNotes\n";
  for (const std::string& note : answer.notes) write_line(out, 1, note);
  out << '\n';
  write_line(out, 0, headline_of(answer) + '.');
}

}  // namespace gpuqual::history
