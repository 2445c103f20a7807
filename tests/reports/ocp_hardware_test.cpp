// How ocp.jsonl names a GPU.
#include "tests/reports/stories.hpp"

namespace gpuqual::test {
namespace {

TEST(OcpHardware, HasNoSerialOrPartNumberThatIsNeither) {
  Story story(1);
  std::get<NodeSeen>(story.events.at(1).body).gpus[0].unique_id = "3c6ef372";
  const std::vector<Json> lines = read_ocp(story.finish(1).written("ocp"));
  const Json node = ocp_artifacts(lines, "testRunStart").at(0)["dutInfo"];
  EXPECT_EQ(dump(node["hardwareInfos"]), R"([{"hardwareInfoId":"gpu0","name":"GPU 0",)"
                                         R"("partType":"GPU","location":"0000:03:00.0"}])");
  EXPECT_EQ(dump(node["metadata"]), R"({"gpu0":{"sku":"mi210","uniqueId":"3c6ef372"}})");
}

}  // namespace
}  // namespace gpuqual::test
