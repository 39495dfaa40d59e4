// The emulator catches each kind of mistake that a GPU might let pass.
#include <cmath>

#include "lambda_kernel.hpp"

namespace pleat::test {
namespace {

using namespace detail;

#define EXPECT_FAULT(words, ...) EXPECT_TRUE(says(__VA_ARGS__, words))

constexpr int poison = -1;
constexpr int shared_words = lambda_shared_bytes / 4;

uint64* barrier_in(int* shared) { return reinterpret_cast<uint64*>(shared + shared_words - 2); }

uint64* new_barrier(int* shared, int arrivals) {
  if (thread_index() == 0) mbarrier_init(barrier_in(shared), arrivals);
  sync_block();
  return barrier_in(shared);
}

TEST(Fault, GlobalAccessesStayInTheirBuffer) {
  const DeviceArray<int> values(64, 0);
  const Buffer<int> buffer{values.data(), 10};
  EXPECT_FAULT("a load of 4 bytes at byte 40 of a buffer of 40",
               fault_in([&](int*, int) { global_load<1>(buffer, 10, true); }));
  EXPECT_FAULT("out of bounds: a store", fault_in([&](int*, int) { global_store<1>(buffer, -1, true, {}); }));
  EXPECT_FAULT("out of bounds", fault_in([&](int*, int) { global_load<1>(buffer, 2, true, 8); }));
  EXPECT_FAULT("out of bounds", fault_in([&](int* s, int) { copy_async<1>(s, buffer, 10, true); }));
  EXPECT_FAULT("misaligned", fault_in([&](int*, int) { global_load<4>(buffer, 2, true); }));
  EXPECT_FAULT("no fault", fault_in([&](int*, int) { global_load<4>(buffer, -3, false); }));
}

TEST(Fault, BufferInstructionsAreNotTrustedAtTheirEdges) {
  const emulator::Scope scope({.target = "gfx90a"});
  const DeviceArray<int> values(64, 0);
  const Buffer<int> buffer{values.data(), 10};
  EXPECT_FAULT("16 bytes at byte 32", fault_in([&](int*, int) { global_load<4>(buffer, 8, true); }));
  EXPECT_FAULT("counts on its displacement", fault_in([&](int*, int) { global_load<1>(buffer, -1, true, 4); }));
  EXPECT_FAULT("2 GiB", fault_in([&](int*, int) { global_load<1>(Buffer<int>{buffer.data, 1 << 29}, 0, true); }));
}

TEST(Fault, SharedAccessesStayInSharedMemory) {
  EXPECT_FAULT("out of bounds: a load", fault_in([](int* s, int) { shared_load<1>(s + shared_words); }));
  EXPECT_FAULT("out of bounds: a store", fault_in([](int* s, int) { shared_store<1>(s + shared_words, {}); }));
  EXPECT_FAULT("misaligned", fault_in([](int* s, int) { shared_load<4>(s + 2); }));
  EXPECT_FAULT("misaligned: ldmatrix", fault_in([](int* s, int) { load_matrices<false>(s + 1); }));
}

struct Nameless {
  static constexpr int threads = 32;
  static constexpr int shared_bytes = 100 * 1024;
  static constexpr bool starts_early = true;
  void operator()(char* /*shared*/) const {}
};

TEST(Fault, NamesTheKernelTheBlockAndTheThread) {
  const auto body = [](int* s, int thread) { shared_load<2>(s + (block_index() == 2 && thread == 5 ? 1 : 0)); };
  EXPECT_FAULT("Kernel under test failed in block 2. Thread 5 is misaligned", fault_of([&] { run_threads(body, 9); }));
  EXPECT_FAULT("::Nameless failed in block 0", fault_of([] { launch(Nameless{}, 1); }));
}

TEST(Fault, AnEarlyStartNeedsItsAwait) {
  EXPECT_FAULT("never awaited the previous kernel", fault_of([] { launch(Nameless{}, 1); }));
}

TEST(Fault, ATargetHasOnlyItsOwnResources) {
  const auto multiply = [](int*, int) {
    Array<float, 4> sums{};
    mfma(sums, Vector<bfloat16, 4>{}, {});
  };
  const emulator::Scope scope({.target = "gfx908"});
  EXPECT_FAULT("v_mfma_f32_16x16x16_bf16, which gfx908 lacks", fault_in(multiply));
  EXPECT_FAULT("cp.async, which gfx908 lacks", fault_in([](int*, int) { commit_copies(); }));
  EXPECT_FAULT("at most 65536", fault_of([] { launch(Nameless{}, 1); }));
  const emulator::Scope inner({.target = "sm_80"});
  EXPECT_FAULT("which sm_80 lacks", fault_in<128>([](int*, int) { wgmma_begin(); }));
  EXPECT_FAULT("v_dot4_i32_i8, which sm_80 lacks", fault_in([](int*, int) { dot(0, Vector<int8, 4>{}, {}); }));
}

TEST(Fault, DeadlockSaysWhoWaitsWhere) {
  EXPECT_FAULT("deadlock: 0-39 at sync_block, 40-63 ended.", fault_in([](int*, int thread) {
                 if (thread < 40) sync_block();
               }));
  EXPECT_FAULT("0-63 at mbarrier_wait", fault_in([](int* s, int) { mbarrier_wait(new_barrier(s, 1), 0); }));
}

TEST(Fault, AWarpActsAsOne) {
  EXPECT_FAULT("uniform", fault_in([](int*, int thread) { warp_uniform(thread / 16); }));
  EXPECT_FAULT("while others of its warp run", fault_in([](int* s, int thread) {
                 if (thread == 3) return sync_warp();
                 load_matrices<false>(s);
               }));
  EXPECT_FAULT("partial warp", fault_in<20>([](int* s, int) { load_matrices<false>(s); }));
  EXPECT_FAULT("lanes 0 and 16 hold different operands", fault_in<32>([](int*, int thread) {
                 Array<int32, 8> sums{};
                 wmma(sums, Vector<int8, 16>{{static_cast<uint32>(thread)}}, {});
               }));
}

TEST(Fault, MbarriersAreInitialisedAndLeftAlone) {
  EXPECT_FAULT("never initialised", fault_in([](int* s, int) { mbarrier_arrive(barrier_in(s)); }));
  EXPECT_FAULT("overwritten", fault_in([](int* s, int) {
                 *new_barrier(s, 64) = 0;
                 mbarrier_arrive(barrier_in(s));
               }));
}

TEST(Poison, FillsSharedMemoryAtTheStartOfEachBlock) {
  const emulator::Scope scope({.host_threads = 1});
  int poisoned = 0;
  run_threads<1>(
      [&](int* s, int) {
        const auto bits = static_cast<uint16>(s[9]);
        poisoned += static_cast<int>(std::isnan(bit_cast<float>(s[9])) && std::isnan(convert<float>(float16{bits})) &&
                                     std::isnan(convert<float>(bfloat16{bits})));
        s[9] = 0;
      },
      3);
  EXPECT_EQ(poisoned, 3);
}

TEST(Poison, StandsInForACopyUntilItsOwnWait) {
  const DeviceArray<int> values(counting<int>(2));
  std::vector<int> seen;
  run_threads<1>([&](int* s, int) {
    for (int i = 0; i < 2; ++i) {
      s[i] = 0;
      copy_async<1>(s + i, values.buffer(), i, true);
      commit_copies();
    }
    seen.insert(seen.end(), s, s + 2);
    await_copies<1>();
    seen.insert(seen.end(), s, s + 2);
    await_copies<0>();
    seen.insert(seen.end(), s, s + 2);
  });
  EXPECT_EQ(seen, (std::vector{poison, poison, 1, poison, 1, 2}));
}

// Lines of 32 words.
struct Lines {
  Lines() { map = encode_tensor_map(shape, values.data()); }

  DeviceArray<int> values{counting<int>(32 * 8)};
  TensorMapShape shape{.element_bytes = 4,
                       .rank = 4,
                       .lengths = {{32, 8, 1, 1}},
                       .strides = {{1, 32, 256, 256}},
                       .box = {{32, 8, 1, 1}}};
  TensorMap map{};
};

TEST(Poison, StandsInForABoxUntilItsWait) {
  const Lines lines;
  std::vector<int> seen;
  run_threads<1>([&seen, map = lines.map](int* s, int) {
    s[0] = 0;
    mbarrier_arrive_expecting(new_barrier(s, 1), 1024);
    tma_load(s, map, barrier_in(s), {});
    seen.push_back(s[0]);
    mbarrier_wait(barrier_in(s), 0);
    seen.push_back(s[0]);
  });
  EXPECT_EQ(seen, (std::vector{poison, 1}));
}

TEST(Fault, TensorMapsKeepCudasRules) {
  const Lines lines;
  const auto refusal = [&](auto change, int misplacement = 0) {
    TensorMapShape shape = lines.shape;
    change(shape);
    return fault_of([&] { encode_tensor_map(shape, lines.values.data() + misplacement); });
  };
  const auto im2col = [&](int corner, int traversal) {
    return refusal([&](TensorMapShape& shape) {
      shape.im2col = true;
      shape.lower_corner[0] = corner;
      shape.traversal = {{traversal, 1}};
    });
  };
  EXPECT_FAULT("address is not a multiple of 16", refusal([](TensorMapShape&) {}, 2));
  EXPECT_FAULT("stride is not a multiple of 16", refusal([](TensorMapShape& shape) { shape.strides[1] = 34; }));
  EXPECT_FAULT("box extent is 257", refusal([](TensorMapShape& shape) { shape.box[1] = 257; }));
  EXPECT_FAULT("length is 0", refusal([](TensorMapShape& shape) { shape.lengths[2] = 0; }));
  EXPECT_FAULT("no fault", im2col(-128, 8));
  EXPECT_FAULT("lower corner is -129", im2col(-129, 1));
  EXPECT_FAULT("traversal stride is 9", im2col(0, 9));
  EXPECT_FAULT("enclose nothing", im2col(8, 1));
}

TEST(Fault, TmaLoadsAreAlignedCountedAndAwaited) {
  const Lines lines;
  const auto load = [&](int word, int column, int announced) {
    return fault_in<1>([=, map = lines.map](int* s, int) {
      mbarrier_arrive_expecting(new_barrier(s, 1), announced);
      tma_load(s + word, map, barrier_in(s), {{column}});
    });
  };
  EXPECT_FAULT("multiple of 1024", load(32, 0, 1024));
  EXPECT_FAULT("starts at element 1", load(0, 1, 1024));
  EXPECT_FAULT("whose phase expects 512", load(0, 0, 512));
  EXPECT_FAULT("nothing had waited for", load(0, 0, 1024));
  EXPECT_FAULT("not in the kernel's arguments",
               fault_in([&](int* s, int) { tma_load(s, lines.map, barrier_in(s), {}); }));
}

// One product of zeros, with `meddle` called while it is in flight.
template <class Meddle>
std::string fault_in_wgmma(Meddle meddle, bool fences = true, bool begins = true, bool awaits = true) {
  return fault_in<128>([=](int* s, int thread) {
    for (int i = thread; i < 64 * 32; i += 128) shared_store<1>(s + i, {});
    if (fences) fence_async_proxy();
    sync_block();
    Array<float, 32> sums{};
    if (begins) wgmma_begin();
    wgmma<float16, 64, false, false>(sums, wgmma_operand(s, 16, 1024), wgmma_operand(s, 16, 1024), true);
    wgmma_commit();
    wgmma_await<1>();
    meddle(s, sums);
    if (awaits) wgmma_await<0>();
  });
}

TEST(Fault, WgmmaOwnsItsOperandsAndSumsUntilItsWait) {
  const auto idle = [](int*, Array<float, 32>&) {};
  EXPECT_FAULT("no fault", fault_in_wgmma([](int*, Array<float, 32>& sums) { EXPECT_TRUE(std::isnan(sums[7])); }));
  EXPECT_FAULT("changed while it was in flight", fault_in_wgmma([](int* s, Array<float, 32>&) { s[0] = 1; }));
  EXPECT_FAULT("sums were written", fault_in_wgmma([](int*, Array<float, 32>& sums) { sums[3] = 0; }));
  EXPECT_FAULT("no fence_async_proxy", fault_in_wgmma(idle, false));
  EXPECT_FAULT("without wgmma_begin", fault_in_wgmma(idle, true, false));
  EXPECT_FAULT("nothing had waited for", fault_in_wgmma(idle, true, true, false));
}

}  // namespace
}  // namespace pleat::test
