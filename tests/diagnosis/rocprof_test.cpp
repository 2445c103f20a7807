// The command on the files of rocprofv3 and rocprof v1.
#include <gmock/gmock.h>
#include <sqlite3.h>

#include "tests/diagnosis/support.hpp"

namespace gpuqual::diagnosis {
namespace {

using testing::HasSubstr;

std::string overlaps_in(const Diagnosis& result) {
  return result.at("/trace/kernels") + ' ' + result.at("/trace/overlaps") + ' ' +
         result.at("/trace/worst_overlap_ns");
}

Diagnosis diagnose_database(const std::string& sql) {
  const ScratchFile file("");
  sqlite3* database = nullptr;
  sqlite3_open(file.path().c_str(), &database);
  EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(database);
  return diagnose_path(file.path());
}

const std::string kHeading =
    "Kind,Agent_Id,Queue_Id,Stream_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n";

TEST(Rocprof, SamplesGiveExactNanoseconds) {
  EXPECT_EQ(overlaps_in(diagnose_path(kTestData + "pastes/49.json")), "3 1 300");
  EXPECT_EQ(overlaps_in(diagnose_path(kTestData + "pastes/51.csv")), "3 1 120");
  EXPECT_EQ(overlaps_in(diagnose_path(kTestData + "pastes/53.json")), "2 1 8000");
}

TEST(Rocprof, ComparesOnlyKernelsOfOneQueueAndStream) {
  EXPECT_EQ(
      overlaps_in(diagnose_bytes(
          kHeading + "K,Agent 2,1,0,\"f(a, \"\"b\"\")\",18000000000000000000,18000000000000000009\n"
                     "K,Agent 2,2,0,g,18000000000000000001,18000000000000000009\n"
                     "K,Agent 2,1,1,g,18000000000000000002,18000000000000000009\n"
                     "K,Agent 3,1,0,g,18000000000000000003,18000000000000000009\n"
                     "K,Agent 2,1,0,g,18000000000000000008,18000000000000000010\n")),
      "5 1 1");
}

TEST(Rocprof, ReadsVersionOnesTableAsASpreadsheetSavesIt) {
  const Diagnosis result = diagnose_bytes(
      "Index;KernelName;gpu-id;queue-id;pid;DispatchNs;BeginNs;EndNs\r\n0;a;0;0;7;1;100;90\r\n");
  EXPECT_THAT(labels(result.findings()), testing::ElementsAre("timestamp-reversed"));
}

TEST(Rocprof, CountsAKernelOnceForAllItsCounters) {
  EXPECT_EQ(
      overlaps_in(diagnose_bytes(
          "Dispatch_Id,Agent_Id,Queue_Id,Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\n"
          "1,2,1,k,SQ_WAVES,10,20\n1,2,1,k,GRBM_COUNT,10,20\n")),
      "1 0 0");
}

TEST(Rocprof, TablesWithoutKernelTimesAreNoAnswer) {
  for (const std::string& table : std::vector<std::string>{
           kHeading, "Domain,Function,Start_Timestamp,End_Timestamp\nHIP_RUNTIME_API,hipFree,1,2\n",
           "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\"\n\"hipFree\",1,2,2\n",
           "Index,KernelName,gpu-id,queue-id\n0,k,0,0\n"}) {
    EXPECT_EQ(diagnose_bytes(table).status, 3) << table;
  }
}

TEST(Rocprof, ADamagedTableIsRefusedWithItsRow) {
  EXPECT_THAT(diagnose_bytes(kHeading + "K,2,1,0,k,5.2E+13,5.2E+13\n").error,
              HasSubstr("in row 2, a GPU event's start is '5.2E+13'"));
  EXPECT_THAT(diagnose_bytes(kHeading + "K,2,1,0,k,1,2\nK,2,1").error, HasSubstr("in row 3"));
  EXPECT_THAT(diagnose_bytes(kHeading + "K,2,1,0,\"k").error, HasSubstr("stops inside a field"));
}

TEST(Rocprof, ReadsRocpdAndCountsCopiesAsWork) {
  const Diagnosis result = diagnose_database(R"(
      CREATE TABLE d(pid, agent_abs_index, queue_id, stream_id, name, start, end);
      INSERT INTO d VALUES (7, 2, 1, 0, 'a', 9007199254740992, 9007199254741093),
                           (7, 2, 1, 0, 'b', 9007199254741092, 9007199254741192),
                           (7, 2, 1, 0, 'c', 9007199254741892, 9007199254741992);
      CREATE VIEW kernels AS SELECT * FROM d;
      CREATE TABLE memory_copies(src_agent_abs_index, dst_agent_abs_index, start, end);
      INSERT INTO memory_copies VALUES (0, 2, 9007199254741192, 9007199254741792);)");
  EXPECT_EQ(overlaps_in(result), "3 1 1");
  EXPECT_EQ(result.at("/trace/gpus/0/pid"), "\"2\"");
  EXPECT_EQ(result.at("/trace/gpus/0/idle_ns"), "100");
}

TEST(Rocprof, OtherDatabasesAreRefused) {
  EXPECT_THAT(diagnose_database("CREATE TABLE cards(serial)").error, HasSubstr("not a trace"));
  EXPECT_THAT(diagnose_database(R"(CREATE VIEW kernels AS
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
      SELECT i AS start, i AS end, 1 AS agent_id, 1 AS queue_id FROM n WHERE i < 0)")
                  .error,
              HasSubstr("does not end"));
  EXPECT_THAT(diagnose_bytes(gzip("SQLite format 3")).error, HasSubstr("save it as a plain file"));
}

TEST(Rocprof, AMostlyIdleTracePointsToTheChecks) {
  const auto text = [](const std::string& rows) {
    return diagnose_bytes(kHeading + rows, false).output;
  };
  EXPECT_THAT(text("K,2,1,0,k,1,2\nK,2,1,0,k,99,100\n"), HasSubstr("SmallModels.*"));
  EXPECT_THAT(text("K,2,1,0,k,1,90\nK,2,1,0,k,99,100\n"), testing::Not(HasSubstr("SmallModels")));
}

}  // namespace
}  // namespace gpuqual::diagnosis
