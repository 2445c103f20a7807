// Matrix instructions, against the register layouts that AMD's calculator prints.
#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>

#include "tests/emulator/isa/test_gpu.hpp"
#include "tests/support/field_data.hpp"

namespace gpuqual::vnode {
namespace {

// Row and column of each element, in the order of the lanes and then of their registers.
using Layout = std::vector<std::pair<int, int>>;

Layout read_layout(const std::string& path) {
  Layout layout;
  std::ifstream file(path);
  for (std::string cell; std::getline(file, cell, ',');) {
    int row = 0;
    int column = 0;
    if (std::sscanf(cell.c_str(), "%*[ABD][%d][%d]", &row, &column) == 2)
      layout.emplace_back(row, column);
  }
  return layout;
}

// Small integers, which every type holds exactly.
int element(int matrix, int row, int column) {
  return static_cast<int>(((matrix * 64 + row) * 64 + column + 1) * 2654435761U >> 13) % 15 - 7;
}

void append_element(std::string& bytes, const std::string& type, int value) {
  const auto append = [&](auto typed) {
    bytes.append(reinterpret_cast<const char*>(&typed), sizeof typed);
  };
  const auto single = std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type == "f64") append(static_cast<double>(value));
  if (type == "f32") append(single);
  if (type == "f16") append(static_cast<_Float16>(value));
  if (type == "bf16") append(static_cast<uint16_t>(single >> 16));
  if (type == "i32") append(value);
  if (type == "i8") append(static_cast<int8_t>(value));
  if (type == "fp8") {
    append(static_cast<uint8_t>(
        value == 0 ? 0 : (single >> 24 & 0x80) | ((single >> 20 & 0x7ff) - (119 << 3))));
  }
}

class Matrix : public TestGpu {
 protected:
  // gfx942's mnemonics are spelt a little differently from the builtins.
  std::string kernel_for(std::string instruction) const {
    if (!has_kernel("mfma_" + instruction)) instruction.erase(instruction.rfind('_'), 1);
    return "mfma_" + instruction + (has_kernel("mfma_" + instruction) ? "" : "_1k");
  }

  void check(const std::string& stem, const std::string& instruction) {
    SCOPED_TRACE(instruction);
    std::string factor_type;
    for (const char* type : {"f64", "f32", "f16", "bf16", "i8", "fp8"}) {
      if (instruction.find(type, 3) != std::string::npos) factor_type = type;
    }
    const std::string result_type = instruction.substr(0, 3);
    std::string a, b, d, expected;
    int depth = 0;
    for (const auto& [i, k] : read_layout(stem + "-A.csv")) {
      append_element(a, factor_type, element(0, i, k));
      depth = std::max(depth, k + 1);
    }
    for (const auto& [k, j] : read_layout(stem + "-B.csv"))
      append_element(b, factor_type, element(1, k, j));
    for (const auto& [i, j] : read_layout(stem + "-D.csv")) {
      int sum = element(2, i, j);
      append_element(d, result_type, sum);
      for (int k = 0; k < depth; ++k) sum += element(0, i, k) * element(1, k, j);
      append_element(expected, result_type, sum);
    }
    ASSERT_NE(d, expected);
    run(kernel_for(instruction), {}, a, b, d);
    EXPECT_TRUE(d == expected);
  }

  void SetUp() override {
    if (!has_kernel("mfma_f32_16x16x4f32")) GTEST_SKIP() << "this GPU has no matrix cores";
  }
};
ISA_TEST_SUITE(Matrix);

TEST_P(Matrix, LayoutsAreThoseOfTheCalculator) {
  SKIP_WITHOUT_FIELD_DATA();
  const std::map<std::string, std::string> generations{
      {"gfx908", "1"}, {"gfx90a", "2"}, {"gfx942", "3"}};
  if (!generations.contains(GetParam())) GTEST_SKIP() << "there are no tables for this GPU";
  const std::string prefix = "cdna" + generations.at(GetParam()) + "-v_mfma_";
  const std::string folder = test::field_data() / "mfma/";
  int checked = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || !name.ends_with("-D.csv")) continue;
    const std::string stem = name.substr(0, name.rfind('-'));
    check(folder + stem, stem.substr(prefix.size()));
    ++checked;
  }
  EXPECT_GE(checked, 5);
}

TEST_P(Matrix, CostsItsOperationsAtThePeakRate) {
  std::vector<float> zeros(1024);
  const double per_cycle = GetParam() >= "gfx942" ? 2048 : 1024;
  EXPECT_EQ(run("mfma_f32_32x32x8f16", {}, zeros, zeros, zeros).total.matrix,
            2 * 32 * 32 * 8 / per_cycle);
}

TEST_P(Matrix, Gfx950SumsTwiceAsDeep) {
  if (!has_kernel("mfma_f32_16x16x32_f16")) GTEST_SKIP() << "this GPU has no such instruction";
  std::vector<_Float16> a(512);
  for (size_t index = 0; index < a.size(); ++index) a[index] = static_cast<_Float16>(index % 8);
  std::vector<float> d(256);
  run("mfma_f32_16x16x32_f16", {}, a, a, d);
  EXPECT_EQ(std::count(d.begin(), d.end(), 4 * (1 + 4 + 9 + 16 + 25 + 36 + 49)), 256);
}

TEST_P(Matrix, EightBitFloatsHaveTheGpusOwnBias) {
  if (!has_kernel("mfma_f32_16x16x32_fp8_fp8")) GTEST_SKIP() << "this GPU has no FP8";
  const std::vector<uint8_t> factors(512, 0x40);
  std::vector<float> d(256);
  run("mfma_f32_16x16x32_fp8_fp8", {}, factors, factors, d);
  EXPECT_EQ(d[0], GetParam() == "gfx950" ? 128 : 32);
}

TEST_P(Matrix, ABadUnitFlipsOneBit) {
  const std::vector<float> ones(64, 1);
  std::vector<float> d(256);
  dispatch_.faults.bad[Circuit::kMatrix] = {.cu = 0, .bit = 22};
  run("mfma_f32_16x16x4f32", {}, ones, ones, d);
  EXPECT_EQ(std::count(d.begin(), d.end(), 4), 255);
  EXPECT_EQ(std::count(d.begin(), d.end(), 6), 1);
}

}  // namespace
}  // namespace gpuqual::vnode
