// Matrix instructions that a warp runs together. The last lane to arrive does the work of all.
//
// The layouts follow the vendors' manuals, and share nothing with the fragment descriptors that they check.
#include <cmath>
#include <cstring>

#include "block.hpp"
#include "product.hpp"

namespace pleat::detail::emulation {
namespace {

// Of an operand: its row of A or column of B, and its step of the reduction. Of a sum: its row and its column.
struct Place {
  int major;
  int minor;
};

template <int ElementBytes>
struct MmaLayout {
  static constexpr int element_bytes = ElementBytes;
  static constexpr int per_word = 4 / ElementBytes;
  static constexpr int lanes = 32, n = 8, k = 8 * per_word;
  static constexpr int a_count = 4 * per_word, b_count = 2 * per_word, sum_count = 4;

  static constexpr Place a(int lane, int i) {
    const int word = i / per_word;
    return {lane / 4 + word % 2 * 8, (word / 2 * 4 + lane % 4) * per_word + i % per_word};
  }
  static constexpr Place b(int lane, int i) {
    return {lane / 4, (i / per_word * 4 + lane % 4) * per_word + i % per_word};
  }
  static constexpr Place sum(int lane, int i) { return {lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2}; }
};

template <int ElementBytes, int PerLane>
struct MfmaLayout {
  static constexpr int element_bytes = ElementBytes;
  static constexpr int lanes = 64, n = 16, k = 4 * PerLane;
  static constexpr int a_count = PerLane, b_count = PerLane, sum_count = 4;

  static constexpr Place a(int lane, int i) { return {lane % 16, lane / 16 * PerLane + i}; }
  static constexpr Place b(int lane, int i) { return a(lane, i); }
  static constexpr Place sum(int lane, int i) { return {lane / 16 * 4 + i, lane % 16}; }
};

// Both halves of the wave hold the whole of each operand.
template <int ElementBytes>
struct Rdna3Layout {
  static constexpr int element_bytes = ElementBytes;
  static constexpr int lanes = 32, n = 16, k = 16;
  static constexpr int a_count = 16, b_count = 16, sum_count = 8;

  static constexpr Place a(int lane, int i) { return {lane % 16, i}; }
  static constexpr Place b(int lane, int i) { return a(lane, i); }
  static constexpr Place sum(int lane, int i) { return {2 * i + lane / 16, lane % 16}; }
};

// The halves of the wave take turns along the reduction, 8 bytes each.
template <int ElementBytes>
struct Rdna4Layout {
  static constexpr int element_bytes = ElementBytes;
  static constexpr int run = 8 / ElementBytes;
  static constexpr int lanes = 32, n = 16, k = 16;
  static constexpr int a_count = 8, b_count = 8, sum_count = 8;

  static constexpr Place a(int lane, int i) { return {lane % 16, (i / run * 2 + lane / 16) * run + i % run}; }
  static constexpr Place b(int lane, int i) { return a(lane, i); }
  static constexpr Place sum(int lane, int i) { return {lane / 16 * 8 + i, lane % 16}; }
};

// Null for all lanes but the last.
void* const* assemble(const Instruction& instruction, int lanes, void* brought) {
  Block& block = *current_block;
  void* const* const all = block.scheduler.meet(lanes, instruction.name, brought);
  if (all == nullptr) return nullptr;
  block.require(instruction);
  block.count(instruction);
  if ((running.thread | (lanes - 1)) >= block.grid->threads) fault("runs ", instruction.name, " in a partial warp.");
  return all;
}

const Fragments& fragments_of(void* const* lanes, int lane) { return *static_cast<const Fragments*>(lanes[lane]); }

// gfx90a takes subnormal operands of 16 bits for zero, and the subnormal sums of their products too.
template <class Layout>
bool flushes() {
  return Layout::element_bytes == 2 && running.flushes_subnormals;
}

float flushed(float value, float least_normal = 0x1p-126F) {
  return std::abs(value) < least_normal ? std::copysign(0.0F, value) : value;
}

// One operand, as a column for each step of the reduction.
template <class Layout, int Count, Place (*Locate)(int, int)>
std::array<Column, Layout::k> gather(Operand operand, void* const* lanes, const void* Fragments::* which) {
  constexpr int lane_bytes = Count * Layout::element_bytes;
  constexpr int holders = lesser(Layout::lanes, 16 * Layout::k / Count);
  std::array<std::array<char, lane_bytes>, holders> registers;
  for (int lane = 0; lane < Layout::lanes; ++lane) {
    const void* const own = fragments_of(lanes, lane).*which;
    if (lane < holders) {
      std::memcpy(&registers[lane], own, lane_bytes);
    } else if (std::memcmp(&registers[lane - holders], own, lane_bytes) != 0) {
      fault("runs a WMMA whose lanes ", lane - holders, " and ", lane, " hold different operands.");
    }
  }
  std::array<float, std::size_t{holders} * Count> wide;
  widen_all(operand, &registers, holders * Count, wide.data());
  if (flushes<Layout>()) {
    for (float& value : wide) value = operand == Operand::float16 ? flushed(value, 0x1p-14F) : flushed(value);
  }

  std::array<Column, Layout::k> matrix;
  for (int lane = 0; lane < holders; ++lane) {
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) matrix[Locate(lane, i).minor][Locate(lane, i).major] = wide[lane * Count + i];
  }
  return matrix;
}

// For fp8. Ada adds 16 products at a time.
void multiply_as_ada_does(const Column* a, const Column* b, void* const* lanes) {
  using Layout = MmaLayout<1>;
  std::array<Column, Layout::n> sums{};
  const auto each_sum = [&](const auto& visit) {
    for (int lane = 0; lane < Layout::lanes; ++lane) {
      for (int i = 0; i < Layout::sum_count; ++i)
        visit(static_cast<float*>(fragments_of(lanes, lane).sums)[i],
              sums[Layout::sum(lane, i).minor][Layout::sum(lane, i).major]);
    }
  };
  each_sum([](float in_register, float& sum) { sum = in_register; });
  for (int k = 0; k < Layout::k; k += 16)
    multiply_add_in_14_bits(sums.data(), a + k, b[k].data(), Layout::n, 16, 1, 16);
  each_sum([](float& in_register, float sum) { in_register = sum; });
}

template <class Layout>
[[gnu::noinline]] void multiply(Operand operand, void* const* lanes) {
  const auto a = gather<Layout, Layout::a_count, Layout::a>(operand, lanes, &Fragments::a);
  const auto b = gather<Layout, Layout::b_count, Layout::b>(operand, lanes, &Fragments::b);
  if constexpr (same<Layout, MmaLayout<1>>) {
    if (is_fp8(operand)) return multiply_as_ada_does(a.data(), b.data(), lanes);
  }
  std::array<Column, Layout::n> products{};
  multiply_add(products.data(), a.data(), b[0].data(), Layout::n, Layout::k, 1, 16);

  const bool flushing = flushes<Layout>();
  for (int lane = 0; lane < Layout::lanes; ++lane) {
    void* const sums = fragments_of(lanes, lane).sums;
#pragma GCC unroll 8
    for (int i = 0; i < Layout::sum_count; ++i) {
      const float product = products[Layout::sum(lane, i).minor][Layout::sum(lane, i).major];
      if (Layout::element_bytes == 1 && operand == Operand::int8) {
        static_cast<uint32*>(sums)[i] += static_cast<uint32>(static_cast<int32>(product));
      } else {
        float& sum = static_cast<float*>(sums)[i];
        sum = flushing ? flushed(flushed(sum) + product) : sum + product;
      }
    }
  }
}

template <class Layout>
void run_product(const Instruction& instruction, Fragments& fragments) {
  if (void* const* lanes = assemble(instruction, Layout::lanes, &fragments)) {
    multiply<Layout>(instruction.operand, lanes);
    current_block->scheduler.dismiss(Layout::lanes);
  }
}

struct MatrixRow {
  char* shared;
  char* registers;
  bool transposed;
};

void move_matrices(Access access, MatrixRow own) {
  const Instruction& instruction = find_instruction(access == Access::load ? Family::ldmatrix : Family::stmatrix);
  current_block->access_shared(access, instruction.name, own.shared, 16);
  void* const* const lanes = assemble(instruction, 32, &own);
  if (lanes == nullptr) return;

  const auto row_of = [&](int lane) { return static_cast<const MatrixRow*>(lanes[lane]); };
  const auto move = [&](char* in_registers, char* in_shared, std::size_t bytes) {
    std::memcpy(access == Access::load ? in_registers : in_shared, access == Access::load ? in_shared : in_registers,
                bytes);
  };
  for (int lane = 0; lane < 32; ++lane) {
    char* word = row_of(lane)->registers;
    for (int matrix = 0; matrix < 4; ++matrix, word += 4) {
      const int row = lane / 4;
      const int column = lane % 4 * 2;
      if (own.transposed) {
        move(word, &row_of(8 * matrix + column)->shared[2L * row], 2);
        move(word + 2, &row_of(8 * matrix + column + 1)->shared[2L * row], 2);
      } else {
        move(word, &row_of(8 * matrix + row)->shared[2L * column], 4);
      }
    }
    if (access == Access::store)
      current_block->note_ordinary_write(static_cast<int>(row_of(lane)->shared - running.shared));
  }
  current_block->scheduler.dismiss(32);
}

}  // namespace

void load_matrices(const void* row, uint32* words, bool transposed) {
  move_matrices(Access::load, {static_cast<char*>(const_cast<void*>(row)), reinterpret_cast<char*>(words), transposed});
}

void store_matrices(void* row, const uint32* words, bool transposed) {
  move_matrices(Access::store,
                {static_cast<char*>(row), reinterpret_cast<char*>(const_cast<uint32*>(words)), transposed});
}

void mma_sync(Operand operand, Fragments fragments) {
  const Instruction& instruction = find_instruction(Family::mma, operand);
  if (bytes_of(operand) == 1) return run_product<MmaLayout<1>>(instruction, fragments);
  if (operand == Operand::tfloat32) return run_product<MmaLayout<4>>(instruction, fragments);
  run_product<MmaLayout<2>>(instruction, fragments);
}

void mfma(Operand operand, int per_lane, Fragments fragments) {
  const Instruction& instruction = find_instruction(Family::mfma, operand, per_lane);
  if (per_lane == 1) return run_product<MfmaLayout<4, 1>>(instruction, fragments);
  if (per_lane == 2) return run_product<MfmaLayout<2, 2>>(instruction, fragments);
  if (per_lane == 16) return run_product<MfmaLayout<1, 16>>(instruction, fragments);
  if (per_lane == 8 && bytes_of(operand) == 1) return run_product<MfmaLayout<1, 8>>(instruction, fragments);
  if (per_lane == 8) return run_product<MfmaLayout<2, 8>>(instruction, fragments);
  if (operand == Operand::int8) return run_product<MfmaLayout<1, 4>>(instruction, fragments);
  run_product<MfmaLayout<2, 4>>(instruction, fragments);
}

void wmma(Operand operand, int per_lane, Fragments fragments) {
  const Instruction& instruction = find_instruction(Family::wmma, operand, per_lane);
  if (per_lane == 16 && operand == Operand::int8) return run_product<Rdna3Layout<1>>(instruction, fragments);
  if (per_lane == 16) return run_product<Rdna3Layout<2>>(instruction, fragments);
  if (bytes_of(operand) == 1) return run_product<Rdna4Layout<1>>(instruction, fragments);
  run_product<Rdna4Layout<2>>(instruction, fragments);
}

}  // namespace pleat::detail::emulation
