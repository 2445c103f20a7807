// Which GPUs and nodes the driver gives XNACK to.

#include <gmock/gmock.h>

#include "core/profiles/architecture.hpp"

namespace gpuqual {
namespace {

TEST(XnackSupport, AmongGuestsOnlyThoseOfAnMi200LackIt) {
  EXPECT_TRUE(why_no_xnack({.gfx = "gfx90a", .virtual_function = true}, {}));
  EXPECT_FALSE(why_no_xnack({.gfx = "gfx942", .virtual_function = true}, {}));
}

TEST(XnackSupport, ADisplayGpuIsNamedAsKeepingItOff) {
  Inventory node;
  node.gpus = {{.index = 0, .gfx = "gfx90a"}};
  EXPECT_FALSE(what_keeps_xnack_off(node));
  node.gpus.push_back({.index = 1, .gfx = "gfx1030"});
  EXPECT_THAT(what_keeps_xnack_off(node).value(),
              testing::ContainsRegex("^GPU 1 .* gfx1030 has no XNACK"));
}

TEST(XnackBesideARadeon, IsOffWhereTheDriverRefusesIt) {
  Inventory node{.gpus = {{.gfx = "gfx90a"}}};
  for (const auto& [target, is_off] :
       {std::pair{"gfx1036", true}, {"gfx90c", true}, {"gfx803", false}}) {
    node.unsupported = {{.index = 1, .gfx = target}};
    EXPECT_EQ(why_no_xnack(node.gpus[0], node).has_value(), is_off) << target;
  }
}

}  // namespace
}  // namespace gpuqual
