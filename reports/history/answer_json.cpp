#include <algorithm>
#include <utility>

#include "core/base/clock.hpp"
#include "core/base/json.hpp"
#include "reports/history/writers.hpp"

namespace gpuqual::history {
namespace {

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json time_json(int64_t time) { return utc_text(static_cast<double>(time)).substr(0, 19) + 'Z'; }

Json trouble_json(const Trouble& trouble) {
  const Stay& where = *trouble.where;
  const bool names_slot = trouble.blames != Blame::kNode && trouble.blames != Blame::kChange;
  const bool names_card = names_slot && trouble.blames != Blame::kSlot;
  const bool is_rate = trouble.is_about_speed && trouble.figure != 0;
  return {{"kind", trouble.kind},
          {"blames", trouble.blames},
          {"subject", subject_of(trouble)},
          {"serial", names_card ? null_if_empty(where.seat.serial) : Json()},
          {"host", names_slot ? Json(where.host) : Json()},
          {"slot", names_slot ? null_if_empty(where.seat.slot) : Json()},
          {"pci", names_slot ? Json(where.seat.slot_pci) : Json()},
          {"hosts", hosts_with(trouble)},
          {"change", null_if_empty(trouble.change)},
          {"since", trouble.since ? time_json(*trouble.since) : Json()},
          {"loss_percent", is_rate ? Json(100 * trouble.gravity) : Json()},
          {"symptoms", trouble.symptoms},
          {"message", trouble.message},
          {"advice", advice_for(trouble)}};
}

Json card_json(const Answer& answer, const CardHistory& card) {
  std::vector<std::string> hosts;
  Json stays = Json::array();
  for (const Visit& visit : card.visits) {
    const Stay& stay = *visit.stay;
    if (std::ranges::count(hosts, stay.host) == 0) hosts.push_back(stay.host);
    stays.push_back({{"host", stay.host},
                     {"slot", null_if_empty(stay.seat.slot)},
                     {"pci", stay.seat.slot_pci},
                     {"first_seen", time_json(visit.first_seen)},
                     {"last_seen", time_json(visit.last_seen)},
                     {"runs", visit.runs}});
  }
  Json findings = Json::array();
  Json past = Json::array();
  for (const size_t index : card.troubles) {
    const Trouble& trouble = answer.troubles[index];
    (trouble.is_past ? past : findings).push_back(trouble_json(trouble));
  }
  const CardSeat& seat = card.latest().seat;
  return {{"serial", null_if_empty(seat.serial)},
          {"unique_id", null_if_empty(seat.unique_id)},
          {"part_number", null_if_empty(seat.part_number)},
          {"kind", card.latest().kind},
          {"followed", card.latest().is_followed},
          {"standing", card.standing},
          {"gone", card.is_gone},
          {"hosts", hosts},
          {"stays", std::move(stays)},
          {"findings", std::move(findings)},
          {"past", std::move(past)}};
}

}  // namespace

void write_json(const Answer& answer, std::ostream& out) {
  const auto& node = answer.record->virtual_node;
  Json json = {{"schema", kSchema},
               {"virtual", node.has_value()},
               {"notice", node ? Json(rehearsal_notice(*node)) : Json()},
               {"found", answer.open_troubles() > 0},
               {"summary", headline_of(answer)},
               {"runs", answer.record->runs},
               {"notes", answer.notes},
               {"findings", Json::array()},
               {"past", Json::array()},
               {"cards", Json::array()}};
  for (const Trouble& trouble : answer.troubles) {
    json[trouble.is_past ? "past" : "findings"].push_back(trouble_json(trouble));
  }
  for (const CardHistory& card : answer.cards) json["cards"].push_back(card_json(answer, card));
  out << dump(json, 2) << '\n';
}

}  // namespace gpuqual::history
