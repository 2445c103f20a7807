// xGMI hives and links, on made-up trees.
#include <gmock/gmock.h>

#include "tests/support/made_up_node.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> xgmi_verdicts(MadeUpNode& node) {
  return verdicts(audit_xgmi(node.read(), built_in_profiles(), node.path()));
}

std::vector<std::string> with_hives(const Card& card, const std::vector<uint64_t>& hives) {
  MadeUpNode node(hives.size(), card);
  for (size_t i = 0; i < hives.size(); ++i) node.cards[i].hive = hives[i];
  return xgmi_verdicts(node);
}

TEST(Xgmi, BridgesAreOptional) {
  EXPECT_THAT(with_hives(kMi210, {0, 0, 0, 0}), IsEmpty());
  EXPECT_THAT(with_hives(kMi210, {1, 1, 0, 0}), IsEmpty());
  EXPECT_THAT(with_hives(kMi210, {1, 1, 1, 1, 0}), IsEmpty());
  EXPECT_THAT(with_hives(kMi210, {1, 1, 2, 2}), IsEmpty());
}

TEST(Xgmi, ABridgeThatIsThereMustJoinAllItsCards) {
  EXPECT_THAT(with_hives(kMi210, {1, 0, 1, 1}), ElementsAre(fails(1)));
  EXPECT_THAT(with_hives(kMi210, {1, 1, 2, 1}), ElementsAre(fails(2)));
  EXPECT_THAT(with_hives(kMi210, {1, 0}), ElementsAre(fails(1)));
  EXPECT_THAT(with_hives(kMi210, {1, 1, 1, 0, 0}), ElementsAre("fail node"));
}

TEST(Xgmi, ABoardIsOneHive) {
  EXPECT_THAT(with_hives(kMi300x, {1, 1, 1, 1}), IsEmpty());
  EXPECT_THAT(with_hives(kMi300x, {1, 1, 0, 1}), ElementsAre(fails(2)));
  EXPECT_THAT(with_hives(kMi300x, {1, 1, 2, 2}), ElementsAre("fail node"));
  EXPECT_THAT(with_hives(kMi300x, {0, 0}), ElementsAre("fail node"));
  Card passed_through = kMi300x;
  passed_through.in_guest = true;
  EXPECT_THAT(with_hives(passed_through, {0, 0}), ElementsAre("warn node"));
}

TEST(Xgmi, HiddenPeersAreNotMissed) {
  MadeUpNode node(6, {.hive = 1});
  node.cards[4].hive = node.cards[5].hive = 0;
  node.hide(2);
  EXPECT_THAT(xgmi_verdicts(node), IsEmpty());
}

TEST(Xgmi, OneLinkNamesItsEndsAndSeveralTheirCommonEnd) {
  MadeUpNode one(4, {.hive = 1});
  one.xgmi_mbps = {{{1, 3}, 0}};
  EXPECT_THAT(xgmi_verdicts(one), ElementsAre(fails(1), fails(3)));
  MadeUpNode several(4, {.hive = 1});
  several.xgmi_mbps = {{{1, 3}, 0}, {{0, 1}, 0}};
  EXPECT_THAT(xgmi_verdicts(several), ElementsAre(fails(1)));
}

TEST(Xgmi, ADriverThatRatesNoLinkShowsNoFault) {
  MadeUpNode node(4, {0x738c, 90008, 120, 1, 1, "", 32, 1});
  node.usual_xgmi_mbps = 0;
  EXPECT_THAT(xgmi_verdicts(node), IsEmpty());
}

// The wiring of Frontier's nodes. Other pairs are routed.
class Mi250Board : public testing::Test {
 protected:
  Mi250Board() {
    node_.usual_xgmi_mbps = 0;
    for (const int die : {0, 2, 4, 6}) links(die, die + 1, 4);
    links(0, 6, 2);
    links(2, 4, 2);
    for (const auto& [from, to] : {std::pair{0, 2}, {1, 3}, {1, 5}, {3, 7}, {4, 6}, {5, 7}})
      links(from, to, 1);
  }
  void links(int from, int to, int count) { node_.xgmi_mbps[{from, to}] = 50000 * count; }

  MadeUpNode node_{8, kMi250};
};

TEST_F(Mi250Board, RoutedPairsAreHealthy) { EXPECT_THAT(xgmi_verdicts(node_), IsEmpty()); }

TEST_F(Mi250Board, ALostLinkBetweenPackages) {
  links(1, 5, 0);
  EXPECT_THAT(xgmi_verdicts(node_), ElementsAre(fails(1), fails(5)));
}

TEST_F(Mi250Board, ALostLinkWithinAPackage) {
  links(2, 3, 3);
  EXPECT_THAT(xgmi_verdicts(node_), ElementsAre(fails(2), fails(3)));
}

TEST_F(Mi250Board, HalfOfADoubleLinkNamesBothPackages) {
  links(2, 4, 1);
  EXPECT_THAT(xgmi_verdicts(node_), ElementsAre(fails(2), fails(3), fails(4), fails(5)));
}

TEST_F(Mi250Board, DiesStayPairedWhenOneHasLeftTheBus) {
  node_.lose(0);
  std::filesystem::remove(sysfs::pci_device(node_.pci(0), node_.path()));
  const Inventory seen = node_.read();
  EXPECT_EQ(seen.find(node_.pci(2)).package, node_.pci(2));
  EXPECT_EQ(seen.find(node_.pci(3)).package, node_.pci(2));
  EXPECT_THAT(xgmi_verdicts(node_), IsEmpty());
}

TEST(Xgmi, PartitionedGpusAreJudgedByTheirLinkCounts) {
  MadeUpNode node(3, kMi300xInCpx);
  EXPECT_THAT(xgmi_verdicts(node), IsEmpty());
  node.write(0, "xgmi_num_links", "00 01 01 ");
  node.write(1, "xgmi_num_links", "01 00 00 ");
  node.write(2, "xgmi_num_links", "01 00 00 ");
  EXPECT_THAT(xgmi_verdicts(node), ElementsAre(fails(1), fails(2)));
}

}  // namespace
}  // namespace gpuqual::test
