#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/history/trend_chart.hpp"
#include "reports/history/writers.hpp"
#include "reports/html/page.hpp"

namespace gpuqual::history {
namespace {

using html::Html;

Html bounded_prose(const std::string& text) { return html::prose(clipped(text, 1000)); }

Html rest_is_in_json(size_t count, size_t most) {
  if (count <= most) return {};
  return html::tag("p", html::faint(fmt::format("And {} more; --json has all.", count - most)));
}

Html trouble_panel(const Record& record, const Trouble& trouble) {
  const html::Look look = html::look_of(trouble.is_past ? Status::kSkip : Status::kFail);
  const std::string title = fmt::format("{}: {}", to_string(trouble.kind), subject_of(trouble));
  const Html next_line = html::tag("br");
  Html text = {html::tag("font", {{"size", "3"}}, html::mark(look, clipped(title, 300))), next_line,
               bounded_prose(trouble.message)};
  if (trouble.symptoms.size() > 1) {
    text += {next_line, html::faint(bounded_prose("Shown by: " + some_of(trouble.symptoms)))};
  }
  if (!trouble.is_past) text += {next_line, html::tag("b", "Next: "), advice_for(trouble)};
  return {html::panel(look, text), chart_of(record, trouble), html::tag("p")};
}

Html troubles_section(const Answer& answer, bool past) {
  const size_t most = past ? 10 : 50;
  Html panels;
  size_t count = 0;
  for (const Trouble& trouble : answer.troubles) {
    if (trouble.is_past == past && ++count <= most)
      panels += trouble_panel(*answer.record, trouble);
  }
  if (count == 0) return {};
  return html::section(past ? "past" : "findings",
                       past ? "Past, and no longer counted" : "Findings",
                       {panels, rest_is_in_json(count, most)});
}

// The first rate of each suite that siblings share, and each count that is not all zero.
Html figures_section(const Answer& answer) {
  const Stays& stays = answer.cards.front().stays;
  std::set<std::string> suites;
  Html charts;
  for (const auto& [figure, key] : answer.record->figures) {
    const int id = figure;
    const bool has_values = std::ranges::any_of(stays, [&](const Stay* stay) {
      return std::ranges::any_of(stay->values_of(id), [](float value) { return value > 0; });
    });
    if (!has_values) continue;
    const std::string suite = key->of->check.substr(0, key->of->check.find('.'));
    if (counts_faults(key->unit) ||
        (key->steadiness == Steadiness::kSteady && suites.insert(suite).second)) {
      charts += chart_of(*answer.record, figure, stays);
    }
  }
  return charts.empty() ? charts : html::section("figures", "Main figures of the card", charts);
}

Html card_row(const CardHistory& card) {
  constexpr size_t kMostVisits = 8;
  constexpr std::array kStatuses = {Status::kFail, Status::kBlocked, Status::kPass};
  const size_t earlier = card.visits.size() - std::min(card.visits.size(), kMostVisits);
  std::vector<std::string> visits = texts_of(std::span(card.visits).subspan(earlier), visit_text);
  if (earlier > 0) visits.insert(visits.begin(), counted(earlier, "earlier stay"));
  if (card.is_gone) visits.emplace_back("Not seen since");
  const Stay& latest = card.latest();
  return html::row(
      {html::cell(html::tag("b", bounded_prose(latest.card))),
       html::cell(html::mark(html::look_of(kStatuses.at(static_cast<size_t>(card.standing))),
                             to_string(card.standing))),
       html::cell(bounded_prose(latest.kind)), html::cell(bounded_prose(latest.seat.part_number)),
       html::cell(bounded_prose(join(visits, "\n")))});
}

Html cards_section(const Answer& answer) {
  constexpr size_t kMostCards = 200;
  Html rows;
  for (size_t i = 0; i < std::min(answer.cards.size(), kMostCards); ++i) {
    rows += card_row(answer.cards[i]);
  }
  if (rows.empty()) return {};
  return html::section(
      "cards", answer.cards.size() == 1 ? "The card" : "Cards",
      {html::table_of({"Card", "Standing", "Kind", "Part number", "Where it has been"}, rows),
       rest_is_in_json(answer.cards.size(), kMostCards)});
}

}  // namespace

void write_page(const Answer& answer, std::ostream& out) {
  Html page;
  if (const auto& node = answer.record->virtual_node) {
    page += html::rehearsal_banner(rehearsal_notice(*node));
  }
  page += html::banner(html::look_of(answer.verdict()), headline_of(answer),
                       bounded_prose(extent_of(answer) + '.'));
  if (answer.is_about_one_card) page += cards_section(answer);
  page += {troubles_section(answer, false), troubles_section(answer, true)};
  Html notes;
  for (const std::string& note : answer.notes) notes += html::tag("li", bounded_prose(note));
  if (!notes.empty()) page += html::section("notes", "Notes", html::tag("ul", notes));
  page += answer.is_about_one_card ? figures_section(answer) : cards_section(answer);
  html::write_page("gpuqual history: " + headline_of(answer), page, out);
}

}  // namespace gpuqual::history
