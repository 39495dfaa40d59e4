// Hopper's ways of moving data: mbarriers, the copy engine and stmatrix.
#include "harness.hpp"

namespace pleat::test {
namespace {

using namespace detail;

// One warp feeds another through a ring of two stages.
struct Ring {
  static constexpr int threads = 64;
  static constexpr int shared_bytes = 2 * 128 + 4 * 8;
  static constexpr int steps = 9;
  Buffer<int> in;
  int* out;

  PLEAT_DEVICE void operator()(char* shared) const {
    int* const stages = reinterpret_cast<int*>(shared);
    auto* const full = reinterpret_cast<uint64*>(shared + 256);
    uint64* const empty = full + 2;
    if (thread_index() < 4) mbarrier_init(full + thread_index(), 32);
    sync_block();
    const int lane = thread_index() % 32;
    for (int step = 0; step < steps; ++step) {
      const int stage = step % 2;
      const int parity = step / 2 % 2;
      if (thread_index() < 32) {
        mbarrier_wait(empty + stage, parity ^ 1);
        copy_async<1>(&stages[stage * 32 + lane], in, step * 32 + lane, true);
        mbarrier_arrive_after_copies(full + stage);
      } else {
        mbarrier_wait(full + stage, parity);
        out[step * 32 + 31 - lane] = stages[stage * 32 + 31 - lane];
        mbarrier_arrive(empty + stage);
      }
    }
  }
};

PRIMITIVE_TEST(Mbarrier, CarriesARingOfCopies) {
  RUN_ON("sm_90a");
  const DeviceArray<int> in(counting<int>(Ring::steps * 32));
  const DeviceArray<int> out(Ring::steps * 32, 0);
  launch(Ring{in.buffer(), out.data()}, 1);
  EXPECT_EQ(out.read(), in.read());
}

template <bool Transposed>
struct StoreWhatWasLoaded {
  static constexpr int threads = 32;
  static constexpr int shared_bytes = 1024;
  Buffer<uint16> values;

  PLEAT_DEVICE void operator()(char* shared) const {
    const int own = thread_index() * 8;
    uint16* const row = reinterpret_cast<uint16*>(shared) + own;
    shared_store<8>(row, global_load<8>(values, own, true));
    sync_warp();
    store_matrices<Transposed>(row + 256, load_matrices<false>(row));
    sync_warp();
    global_store<8>(values, own, true, shared_load<8>(row + 256));
  }
};

PRIMITIVE_TEST(Warp, StoresMatrices) {
  RUN_ON("sm_90a");
  const DeviceArray<uint16> values(counting<uint16>(256, 0));
  launch(StoreWhatWasLoaded<false>{values.buffer()}, 1);
  EXPECT_EQ(values.read(), counting<uint16>(256, 0));

  launch(StoreWhatWasLoaded<true>{values.buffer()}, 1);
  std::vector<uint16> transposed(256);
  for (int i = 0; i < 256; ++i) transposed[i] = i / 64 * 64 + i % 8 * 8 + i / 8 % 8;
  EXPECT_EQ(values.read(), transposed);
}

constexpr int box_lines = 48;

// Loads a box, and writes it out with its swizzle undone. With no Spatial dimensions, the map is tiled.
template <class T, int Spatial>
struct LoadBox {
  static constexpr int threads = 32;
  static constexpr int box_bytes = box_lines * 128;
  static constexpr int shared_bytes = box_bytes + 8;
  TensorMap map;
  Array<int, Spatial == 3 ? 5 : 4> at;
  Array<uint16, Spatial> shift;
  T* out;

  PLEAT_DEVICE void operator()(char* shared) const {
    auto* const barrier = reinterpret_cast<uint64*>(shared + box_bytes);
    if (thread_index() == 0) mbarrier_init(barrier, 1);
    sync_block();
    if (thread_index() == 0) {
      mbarrier_arrive_expecting(barrier, box_bytes);
      if constexpr (Spatial == 0) {
        tma_load(shared, map, barrier, at);
      } else {
        tma_load_im2col(shared, map, barrier, at, shift);
      }
    }
    mbarrier_wait(barrier, 0);
    for (int i = thread_index(); i < box_bytes / int{sizeof(T)}; i += threads) {
      out[i] = reinterpret_cast<const T*>(shared)[swizzled<T>(i)];
    }
  }
};

// A tensor with gaps after its innermost rows.
template <class T>
struct Tensor {
  static constexpr int line = 128 / sizeof(T);

  explicit Tensor(const std::vector<int>& lengths) {
    shape.element_bytes = sizeof(T);
    shape.box = {{line, 4, 4, 3}};
    int size = 1;
    for (const int length : lengths) {
      shape.lengths[shape.rank] = length;
      shape.strides[shape.rank++] = size;
      size = round_up(size * length, 16);
    }
    values = counting<T>(size);
  }

  // Negative outside the tensor.
  [[nodiscard]] int64 offset(const Array<int, 5>& index) const {
    int64 sum = 0;
    for (int i = 0; i < shape.rank; ++i) {
      if (index[i] < 0 || index[i] >= shape.lengths[i]) return -1;
      sum += index[i] * shape.strides[i];
    }
    return sum;
  }
  T operator[](const Array<int, 5>& index) const { return offset(index) < 0 ? 0 : values[offset(index)]; }

  // Of the i-th element of a tiled box.
  static Array<int, 5> index_in_box(Array<int, 4> at, int i) {
    return {{at[0] + i % line, at[1] + i / line % 4, at[2] + i / line / 4 % 4, at[3] + i / line / 16}};
  }

  template <int Spatial>
  [[nodiscard]] std::vector<T> load(decltype(LoadBox<T, Spatial>::at) at, Array<uint16, Spatial> shift = {}) const {
    const DeviceArray<T> in(values);
    const DeviceArray<T> out(box_lines * line, 77);
    launch(LoadBox<T, Spatial>{encode_tensor_map(shape, in.data()), at, shift, out.data()}, 1);
    return out.read();
  }

  TensorMapShape shape;
  std::vector<T> values;
};

template <class T>
void expect_tiled_load(Array<int, 4> at) {
  const Tensor<T> tensor({Tensor<T>::line + 11, 6, 5, 4});
  std::vector<T> expected(box_lines * tensor.line);
  for (int i = 0; i < box_lines * tensor.line; ++i) expected[i] = tensor[tensor.index_in_box(at, i)];
  EXPECT_EQ(tensor.template load<0>(at), expected);
}

PRIMITIVE_TEST(Tma, LoadsTiledBoxesAndFillsWithZeros) {
  RUN_ON("sm_90a");
  expect_tiled_load<uint16>({{8, 1, 0, 1}});
  expect_tiled_load<uint16>({{-8, -1, -2, -1}});
  expect_tiled_load<uint16>({{64, 4, 3, 2}});
  expect_tiled_load<uint16>({{128, 0, 0, 9}});
  expect_tiled_load<uint8>({{32, 3, -1, 0}});
  expect_tiled_load<uint32>({{20, -2, 2, 3}});
}

PRIMITIVE_TEST(Tma, RoundsToTheNearestTf32WithTiesToEven) {
  RUN_ON("sm_90a");
  Tensor<uint32> tensor({32, 1, 1, 1});
  tensor.shape.rounds_to_tf32 = true;
  const std::vector<uint32> given{0x3f800fff, 0x3f801000, 0x3f801001, 0x3f803000, 0xbf801000,
                                  0xbf803000, 0x3fffffff, 0x7f800000, 0x7f7fffff, 0x00003001};
  const std::vector<uint32> rounded{0x3f800000, 0x3f800000, 0x3f802000, 0x3f804000, 0xbf800000,
                                    0xbf804000, 0x40000000, 0x7f800000, 0x7f800000, 0x00004000};
  std::copy(given.begin(), given.end(), tensor.values.begin());
  auto loaded = tensor.load<0>({});
  loaded.resize(given.size());
  EXPECT_EQ(loaded, rounded);
}

struct Axis {
  int length;
  int lower_corner;
  int upper_corner;
  int traversal;
  int shift;

  [[nodiscard]] int positions() const { return (length - 1 + upper_corner - lower_corner) / traversal + 1; }
};

// Of three images, from a pixel of the flattened output onwards.
template <int Spatial>
void expect_im2col_load(const std::vector<Axis>& axes, int channel, int first_pixel) {
  std::vector<int> lengths{75};
  for (const Axis& axis : axes) lengths.push_back(axis.length);
  lengths.push_back(3);
  Tensor<uint16> tensor(lengths);
  tensor.shape.im2col = true;
  tensor.shape.box = {{64, box_lines}};
  Array<uint16, Spatial> shift{};
  for (int i = 0; i < Spatial; ++i) {
    tensor.shape.lower_corner[i] = axes[i].lower_corner;
    tensor.shape.upper_corner[i] = axes[i].upper_corner;
    tensor.shape.traversal[i] = axes[i].traversal;
    shift[i] = axes[i].shift;
  }

  const auto locate = [&](int c, int pixel, bool shifted) {
    Array<int, 5> index{{c}};
    for (int i = 0; i < Spatial; pixel /= axes[i++].positions()) {
      index[i + 1] = axes[i].lower_corner + pixel % axes[i].positions() * axes[i].traversal + (shifted ? shift[i] : 0);
    }
    index[Spatial + 1] = pixel;
    return index;
  };
  Array<int, Spatial + 2> at{};
  for (int i = 0; i < at.size; ++i) at[i] = locate(channel, first_pixel, false)[i];
  std::vector<uint16> expected(64UL * box_lines);
  for (int i = 0; i < 64 * box_lines; ++i) expected[i] = tensor[locate(channel + i % 64, first_pixel + i / 64, true)];
  EXPECT_EQ(tensor.load<Spatial>(at, shift), expected) << "from pixel " << first_pixel;
}

PRIMITIVE_TEST(Tma, LoadsIm2colPixelsAcrossRowsAndImages) {
  RUN_ON("sm_90a");
  expect_im2col_load<2>({{7, 0, 0, 1, 0}, {5, 0, 0, 1, 0}}, 0, 0);
  expect_im2col_load<2>({{7, -1, -1, 1, 0}, {5, -1, -1, 1, 2}}, 8, 17);
  expect_im2col_load<2>({{7, -3, 2, 1, 4}, {5, 1, -2, 1, 1}}, 64, 5);
}

PRIMITIVE_TEST(Tma, LoadsIm2colPixelsWithStrides) {
  RUN_ON("sm_90a");
  expect_im2col_load<2>({{10, -1, -1, 2, 1}, {11, -2, 0, 3, 2}}, 0, 3);
  expect_im2col_load<2>({{23, -3, -3, 8, 6}, {12, 0, -1, 2, 0}}, 0, 4);
}

PRIMITIVE_TEST(Tma, LoadsZerosPastTheLastImage) {
  RUN_ON("sm_90a");
  expect_im2col_load<2>({{7, -1, -1, 1, 1}, {5, -1, -1, 1, 1}}, 0, 95);
  expect_im2col_load<2>({{7, -1, -1, 1, 1}, {5, -1, -1, 1, 1}}, 0, 150);
  expect_im2col_load<2>({{1, 0, 0, 1, 0}, {1, 0, 0, 1, 0}}, 0, 1);
}

PRIMITIVE_TEST(Tma, LoadsIm2colPixelsInThreeDimensions) {
  RUN_ON("sm_90a");
  expect_im2col_load<3>({{4, -1, -1, 1, 0}, {3, 0, -1, 1, 1}, {3, -2, 0, 1, 2}}, 0, 7);
  expect_im2col_load<3>({{5, -1, -1, 2, 2}, {4, -2, -1, 1, 0}, {7, -1, 0, 3, 1}}, 16, 100);
}

}  // namespace
}  // namespace pleat::test
