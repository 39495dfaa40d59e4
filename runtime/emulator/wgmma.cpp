#include "wgmma.hpp"

#include <algorithm>
#include <cstring>

#include "block.hpp"

namespace pleat::detail::emulation {
namespace {

constexpr uint64 swizzle_128 = uint64{1} << 62;
constexpr uint64 operand_fields = 0x3fff'3fff'3fff;

// Visits the offsets of an operand's 16-byte chunks, in the order of [row][k] if it is K-major, else of [k][row].
template <class Visit>
void for_each_chunk(uint64 operand, int rows, bool mn_major, Visit visit) {
  if ((operand & ~operand_fields) != swizzle_128) fault("gives wgmma an operand that wgmma_operand did not make.");
  const auto field = [&](int shift) { return static_cast<int>(operand >> shift & 0x3fff) * 16; };
  const int start = field(0);
  const int panel_bytes = field(16);
  const int group_bytes = field(32);
  const int lines = mn_major ? 16 : rows;
  const int chunks = mn_major ? rows / 8 : 2;
  for (int line = 0; line < lines; ++line) {
    const int line_start = start + line / 8 * group_bytes + line % 8 * 128;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      visit(line * chunks + chunk, swizzled(line_start + chunk / 8 * panel_bytes + chunk % 8 * 16));
    }
  }
}

// The sum that a member's i-th register holds.
template <class Sums>
float& element(Sums& sums, int member, int i) {
  const int lane = member % 32;
  return sums.by_warp[member / 32][i / 4 * 8 + lane % 4 * 2 + i % 2][lane / 4 + i / 2 % 2 * 8];
}

Warpgroup& own_warpgroup() {
  Block& block = *current_block;
  block.require(find_instruction(Family::wgmma, Operand::float16));
  if ((running.thread | 127) >= block.grid->threads) fault("runs wgmma in a partial warpgroup.");
  return block.warpgroups[running.thread / 128];
}

}  // namespace

void Warpgroup::reset() {
  progress_ = {};
  committed_ = 0;
  products_.clear();
}

void Warpgroup::begin(int member) { progress_[member].begun = true; }

void Warpgroup::start(int member, const Wgmma& call, float* sums) {
  Progress& own = progress_[member];
  if (!own.begun) fault("starts a batch of wgmma without wgmma_begin.");
  if (own.started == products_.started()) add_product(member, call, sums);
  const Product& product = products_[own.started++];
  if (product.heads_chain) {
    product.sums->registers[member] = sums;
    for (int i = 0; call.accumulate && i < call.n / 2; ++i) element(*product.sums, member, i) = sums[i];
    std::memset(sums, poison, call.n / 2 * sizeof(float));
  }
  if (product.call != call || product.sums->registers[member] != sums) {
    fault("starts another wgmma than the rest of its warpgroup.");
  }
}

void Warpgroup::add_product(int member, const Wgmma& call, const float* registers) {
  Block& block = *current_block;
  block.count(find_instruction(Family::wgmma, call.operand));
  auto sums =
      std::ranges::find_if(sums_, [&](const Sums& s) { return s.users > 0 && s.registers[member] == registers; });
  if (sums == sums_.end()) sums = std::ranges::find(sums_, 0, &Sums::users);

  Product& product = products_.start();
  product.call = call;
  product.sums = sums == sums_.end() ? &sums_.emplace_back() : &*sums;
  product.heads_chain = product.sums->users++ == 0;
  if (product.heads_chain) product.sums->n = call.n;
  if (product.sums->n != call.n) fault("starts a wgmma on the sums of one of another width.");

  const auto read_into = [&](auto& chunks) {
    return [&](int chunk, int offset) {
      if (offset + 16 > block.grid->shared_bytes) {
        fault("is out of bounds: wgmma reads byte ", offset, " of shared memory, which has ", block.grid->shared_bytes,
              ".");
      }
      block.require_fenced("a wgmma", offset);
      std::memcpy(&chunks[chunk], running.shared + offset, 16);
    };
  };
  for_each_chunk(call.a, 64, call.a_mn_major, read_into(product.a));
  for_each_chunk(call.b, call.n, call.b_mn_major, read_into(product.b));
}

void Warpgroup::commit(int member) {
  Progress& own = progress_[member];
  own.begun = false;
  if (own.committed++ < committed_) return;
  ++committed_;
  products_.commit();
}

void Warpgroup::await(int pending) {
  Scheduler& scheduler = current_block->scheduler;
  if (scheduler.meet(members, "wgmma_await", nullptr) == nullptr) return;
  for (const Progress& own : progress_) {
    if (own.started != products_.started() || own.committed != committed_) {
      fault("awaits wgmma that only a part of its warpgroup has started or committed.");
    }
  }
  scheduler.linger();
  products_.finish_all_groups_but(pending, finish);
  scheduler.dismiss(members);
}

void Warpgroup::finish(Product& product) {
  const Wgmma& call = product.call;
  const auto compare_with = [](const auto& chunks) {
    return [&](int chunk, int offset) {
      if (std::memcmp(&chunks[chunk], running.shared + offset, 16) != 0) {
        fault("awaits a wgmma whose operand at byte ", offset, " of shared memory changed while it was in flight.");
      }
    };
  };
  for_each_chunk(call.a, 64, call.a_mn_major, compare_with(product.a));
  for_each_chunk(call.b, call.n, call.b_mn_major, compare_with(product.b));

  const int k = 32 / bytes_of(call.operand);
  std::array<float, std::size_t{32} * 64> a;
  std::array<float, std::size_t{32} * 256> b;
  widen_all(call.operand, &product.a, 64 * k, a.data());
  widen_all(call.operand, &product.b, call.n * k, b.data());

  for (int warp = 0; warp < 4; ++warp) {
    std::array<Column, 32> rows;
    for (int i = 0; i < k; ++i) {
      for (int r = 0, row = 16 * warp; r < 16; ++r, ++row) rows[i][r] = a[call.a_mn_major ? i * 64 + row : row * k + i];
    }
    Column* const sums = product.sums->by_warp[warp].data();
    if (!call.accumulate) std::fill_n(sums, call.n, Column{});
    const auto add = is_fp8(call.operand) ? multiply_add_in_14_bits : multiply_add;
    add(sums, rows.data(), b.data(), call.n, k, call.b_mn_major ? 1 : k, call.b_mn_major ? call.n : 1);
  }
  if (--product.sums->users == 0) deliver(*product.sums);
}

void Warpgroup::deliver(Sums& sums) {
  for (int member = 0; member < members; ++member) {
    float* const registers = sums.registers[member];
    for (int i = 0; i < sums.n / 2; ++i) {
      if (bit_cast<uint32>(registers[i]) != ~0U)
        fault("awaits a wgmma whose sums were written while it was in flight.");
      registers[i] = element(sums, member, i);
    }
  }
}

uint64 wgmma_operand(const void* shared, int panel_bytes, int group_bytes) {
  const int start = current_block->shared_offset("a wgmma operand", shared, 16, 16);
  for (const int bytes : {panel_bytes, group_bytes}) {
    if (bytes < 0 || bytes >= 1 << 18 || bytes % 16 != 0) fault("gives a wgmma operand a stride of ", bytes, " bytes.");
  }
  const auto field = [](int bytes, int shift) { return static_cast<uint64>(bytes / 16) << shift; };
  return field(start, 0) | field(panel_bytes, 16) | field(group_bytes, 32) | swizzle_128;
}

void wgmma_begin() { own_warpgroup().begin(running.thread % 128); }
void wgmma(const Wgmma& product, float* sums) { own_warpgroup().start(running.thread % 128, product, sums); }
void wgmma_commit() { own_warpgroup().commit(running.thread % 128); }
void wgmma_await(int pending) { own_warpgroup().await(pending); }

void set_registers(int registers) {
  Block& block = *current_block;
  block.use(Family::setmaxnreg);
  if (registers < 24 || registers > 256 || registers % 8 != 0) {
    fault("asks for ", registers, " registers, not a multiple of 8 from 24 to 256.");
  }
  if (block.scheduler.meet(128, "setmaxnreg", nullptr) != nullptr) block.scheduler.dismiss(128);
}

}  // namespace pleat::detail::emulation
