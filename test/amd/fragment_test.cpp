// Holds the atoms' fragment descriptors, and the emulator's matrix instructions, against the tables that AMD's Matrix
// Instruction Calculator prints. The two would agree with each other on a wrong layout.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <pleat/tensor_operation/atom/mfma.hpp>
#include <pleat/tensor_operation/atom/wmma.hpp>
#include <set>
#include <sstream>

#include "../primitives/lambda_kernel.hpp"

namespace pleat::test {
namespace {

struct Entry {
  int row;
  int column;
};
// By lane, then in the order of the lane's registers.
using Table = std::vector<std::vector<Entry>>;

struct Tables {
  Table a;
  Table b;
  Table d;
};

// Lines such as "17,A[1][4],A[1][5]", under a heading for each table.
Tables read_tables(const std::filesystem::path& path) {
  std::map<char, Table> tables;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line.starts_with("lane")) continue;
    std::istringstream cells(line.substr(line.find(',')));
    auto& lane = tables[line[line.find(',') + 1]].emplace_back();
    Entry entry{};
    for (char mark = 0; cells >> mark >> mark >> mark >> entry.row >> mark >> mark >> entry.column >> mark;) {
      lane.push_back(entry);
    }
  }
  return {tables['A'], tables['B'], tables['D']};
}

// An atom may renumber the reduction, but alike for all lanes and both operands, and it must meet each step once.
template <class Atom>
void expect_descriptors(const Tables& tables) {
  const int per_instruction = static_cast<int>(tables.a[0].size());
  const int values = Atom::a_layout().lengths()[1];
  std::map<std::pair<int, int>, int> step_of;  // By instruction, and by its own step.
  for (int lane = 0; lane < Atom::lanes; ++lane) {
    for (int value = 0; value < values; ++value) {
      const int instruction = value / per_instruction;
      const Entry a = tables.a[lane][value % per_instruction];
      const Entry b = tables.b[lane][value % per_instruction];
      const auto in_a = Atom::a_layout().base_index({lane, value});
      const auto in_b = Atom::b_layout().base_index({lane, value});
      ASSERT_EQ(in_a[0], a.row);
      ASSERT_EQ(in_b[0], b.column);
      ASSERT_EQ(in_a[1], step_of.try_emplace({instruction, a.column}, in_a[1]).first->second);
      ASSERT_EQ(in_b[1], step_of.try_emplace({instruction, b.row}, in_b[1]).first->second);
    }
    ASSERT_EQ(Atom::c_layout().lengths()[1], tables.d[lane].size());
    for (int value = 0; const Entry d : tables.d[lane]) {
      ASSERT_EQ(Atom::c_layout().base_index({lane, value++}), (Array<int, 2>{d.row, d.column}));
    }
  }
  std::set<int> steps;
  for (const auto& [instruction, step] : step_of) steps.insert(step);
  EXPECT_EQ(step_of.size(), Atom::k);
  EXPECT_EQ(steps.size(), Atom::k);
}

// Fills the registers as the tables say, and runs one instruction.
template <class T, int PerLane, int Lanes>
void expect_emulated_product(const Tables& tables) {
  constexpr int k = Lanes == 64 ? 4 * PerLane : 16;
  const auto a = small_integers<T>(16 * k, 1);
  const auto b = small_integers<T>(16 * k, 2);
  std::vector<Accumulator<T>> d(std::size_t{16} * 16);
  run_threads<Lanes>([&](int* /*shared*/, int lane) {
    Vector<T, PerLane> x{};
    Vector<T, PerLane> y{};
    for (int i = 0; i < PerLane; ++i) {
      x.set(i, a[tables.a[lane][i].row * k + tables.a[lane][i].column]);
      y.set(i, b[tables.b[lane][i].column * k + tables.b[lane][i].row]);
    }
    Array<Accumulator<T>, 16 * 16 / Lanes> sums{};
    if constexpr (Lanes == 64) {
      detail::mfma(sums, x, y);
    } else {
      detail::wmma(sums, x, y);
    }
    for (int i = 0; i < sums.size; ++i) d[tables.d[lane][i].row * 16 + tables.d[lane][i].column] = sums[i];
  });
  EXPECT_EQ(d, multiply_rows(a, b, k, std::vector<Accumulator<T>>(d.size())));
}

class Fragments : public testing::Test {
 protected:
  void SetUp() override {
    const char* const variable = std::getenv("PLEAT_AMD_FRAGMENTS");  // NOLINT(concurrency-mt-unsafe)
    folder_ = variable != nullptr ? variable : PLEAT_AMD_FRAGMENTS;
    if (!std::filesystem::is_directory(folder_)) GTEST_SKIP() << "PLEAT_AMD_FRAGMENTS names no folder of tables.";
  }

  template <class Atom, int PerLane>
  void expect_agreement(const char* target, const std::string& table) const {
    SCOPED_TRACE(table);
    const Tables tables = read_tables(folder_ / (table + ".csv"));
    for (const Table* each : {&tables.a, &tables.b, &tables.d}) ASSERT_EQ(each->size(), Atom::lanes);
    ASSERT_EQ(tables.a[0].size(), PerLane);
    expect_descriptors<Atom>(tables);
    const emulator::Scope scope({.target = target});
    expect_emulated_product<typename Atom::Operand, PerLane, Atom::lanes>(tables);
  }

 private:
  std::filesystem::path folder_;
};

TEST_F(Fragments, AgreeWithTheTablesOfCdna2) {
  expect_agreement<Mfma<float>, 1>("gfx90a", "cdna2.v_mfma_f32_16x16x4f32");
  expect_agreement<Mfma<float16>, 4>("gfx90a", "cdna2.v_mfma_f32_16x16x16f16");
  expect_agreement<Mfma<bfloat16>, 4>("gfx90a", "cdna2.v_mfma_f32_16x16x16bf16_1k");
  expect_agreement<Mfma<bfloat16, 8>, 2>("gfx90a", "cdna2.v_mfma_f32_16x16x8bf16");
  expect_agreement<Mfma<int8, 16>, 4>("gfx90a", "cdna2.v_mfma_i32_16x16x16i8");
}

TEST_F(Fragments, AgreeWithTheTablesOfCdna3) {
  expect_agreement<Mfma<float>, 1>("gfx942", "cdna3.v_mfma_f32_16x16x4_f32");
  expect_agreement<Mfma<float16>, 4>("gfx942", "cdna3.v_mfma_f32_16x16x16_f16");
  expect_agreement<Mfma<bfloat16>, 4>("gfx942", "cdna3.v_mfma_f32_16x16x16_bf16");
  expect_agreement<Mfma<int8>, 8>("gfx942", "cdna3.v_mfma_i32_16x16x32_i8");
}

TEST_F(Fragments, AgreeWithTheTablesOfRdna3) {
  expect_agreement<Rdna3Wmma<float16>, 16>("gfx1100", "rdna3.v_wmma_f32_16x16x16_f16");
  expect_agreement<Rdna3Wmma<bfloat16>, 16>("gfx1100", "rdna3.v_wmma_f32_16x16x16_bf16");
  expect_agreement<Rdna3Wmma<int8>, 16>("gfx1100", "rdna3.v_wmma_i32_16x16x16_iu8");
}

TEST_F(Fragments, AgreeWithTheTablesOfRdna4) {
  expect_agreement<Rdna4Wmma<float16>, 8>("gfx1201", "rdna4.v_wmma_f32_16x16x16_f16");
  expect_agreement<Rdna4Wmma<bfloat16>, 8>("gfx1201", "rdna4.v_wmma_f32_16x16x16_bf16");
  expect_agreement<Rdna4Wmma<int8>, 8>("gfx1201", "rdna4.v_wmma_i32_16x16x16_iu8");
}

}  // namespace
}  // namespace pleat::test
