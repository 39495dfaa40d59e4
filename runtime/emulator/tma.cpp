// Hopper's TMA: tensor maps, and the boxes that they cut out of a tensor.
#include <algorithm>
#include <cstring>

#include "block.hpp"

namespace pleat::detail::emulation {
namespace {

constexpr int line_bytes = 128;
constexpr uint32 encoded_mark = 0x746d'6170;
using Position = std::array<int64, 5>;

// What the emulator keeps in a TensorMap.
struct Map {
  char* data;
  std::array<int64, 4> byte_strides;  // Of all dimensions but the first.
  std::array<int64, 5> lengths;
  std::array<short, 5> box;
  std::array<short, 3> lower_corner;
  std::array<short, 3> upper_corner;
  std::array<uint8, 3> traversal;
  uint8 element_bytes;
  uint8 rank;
  bool im2col;
  bool rounds_to_tf32;
  uint32 mark;

  [[nodiscard]] int lines() const {
    int count = 1;
    for (int i = 1; i < (im2col ? 2 : rank); ++i) count *= box[i];
    return count;
  }

  // Of a pixel's position along a spatial dimension of an im2col map.
  [[nodiscard]] int64 first(int dimension) const { return lower_corner[dimension - 1]; }
  [[nodiscard]] int64 last(int dimension) const { return lengths[dimension] - 1 + upper_corner[dimension - 1]; }
};
static_assert(sizeof(Map) <= sizeof(TensorMap));

void require_within(const char* what, int64 value, int64 least, int64 most) {
  if (value < least || value > most) {
    fault("A tensor map is refused: its ", what, " is ", value, ", outside ", least, " to ", most, ".");
  }
}

void require_aligned(const char* what, int64 bytes) {
  if (bytes % 16 != 0) fault("A tensor map is refused: its ", what, " is not a multiple of 16 bytes.");
}

// The bits that an im2col map has for each corner and each shift.
int im2col_bits(int rank) { return rank == 3 ? 16 : rank == 4 ? 8 : 5; }

void encode_im2col(const TensorMapShape& shape, Map& map) {
  require_within("count of pixels", shape.box[1], 1, 1024);
  map.box[1] = static_cast<short>(shape.box[1]);
  const int reach = 1 << (im2col_bits(shape.rank) - 1);
  for (int i = 0; i < shape.rank - 2; ++i) {
    require_within("lower corner", shape.lower_corner[i], -reach, reach - 1);
    require_within("upper corner", shape.upper_corner[i], -reach, reach - 1);
    require_within("traversal stride", shape.traversal[i], 1, 8);
    map.lower_corner[i] = static_cast<short>(shape.lower_corner[i]);
    map.upper_corner[i] = static_cast<short>(shape.upper_corner[i]);
    map.traversal[i] = static_cast<uint8>(shape.traversal[i]);
    if (map.last(i + 1) < map.first(i + 1)) fault("A tensor map is refused: its corners enclose nothing.");
  }
}

Map decode(const TensorMap& encoded, int rank, bool im2col, const int* at) {
  const Grid& grid = *current_block->grid;
  if (reinterpret_cast<uint64>(&encoded) - reinterpret_cast<uint64>(grid.kernel) >=
      static_cast<uint64>(grid.kernel_bytes)) {
    fault("uses a tensor map that is not in the kernel's arguments.");
  }
  Map map;
  std::memcpy(&map, &encoded, sizeof(map));
  if (map.mark != encoded_mark) fault("uses a tensor map that was never encoded.");
  if (map.rank != rank || map.im2col != im2col) fault("uses a tensor map of another rank or kind than its copy.");
  if (int64{at[0]} * map.element_bytes % 16 != 0) {
    fault("is misaligned: a TMA box starts at element ", at[0], ", which is not a multiple of 16 bytes.");
  }
  return map;
}

void step_in_box(const Map& map, const int* start, Position& position) {
  for (int i = 1; i < map.rank; ++i) {
    if (++position[i] < int64{start[i]} + map.box[i]) return;
    position[i] = start[i];
  }
}

void step_to_next_pixel(const Map& map, Position& position) {
  for (int i = 1; i < map.rank - 1; ++i) {
    position[i] += map.traversal[i - 1];
    if (position[i] <= map.last(i)) return;
    position[i] = map.first(i);
  }
  ++position[map.rank - 1];
}

// The part of a box's line that lies inside the tensor.
struct Overlap {
  char* global = nullptr;
  int skipped_bytes = 0;
  int bytes = 0;
};

Overlap find_overlap(const Map& map, const Position& position, const uint16* shift) {
  int64 offset = 0;
  for (int i = 1; i < map.rank; ++i) {
    const int64 index = position[i] + (shift != nullptr && i < map.rank - 1 ? shift[i - 1] : 0);
    if (index < 0 || index >= map.lengths[i]) return {};
    offset += index * map.byte_strides[i - 1];
  }
  const int64 first = std::max<int64>(position[0], 0);
  const int64 end = std::min(position[0] + map.box[0], map.lengths[0]);
  if (first >= end) return {};
  return {map.data + offset + first * map.element_bytes, static_cast<int>(first - position[0]) * map.element_bytes,
          static_cast<int>(end - first) * map.element_bytes};
}

// To nearest, ties to even.
void round_to_tf32(std::array<uint32, line_bytes / 4>& line) {
  for (uint32& bits : line) {
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    bits = is_nan ? 0x7fffe000U : (bits + 0xfffU + (bits >> 13 & 1U)) & 0xffffe000U;
  }
}

}  // namespace

TensorMap encode_tensor_map(const TensorMapShape& shape, const void* data) {
  const int element = shape.element_bytes;
  if (element != 4 && (shape.rounds_to_tf32 || (element != 1 && element != 2))) {
    fault("A tensor map is refused: its elements have ", element, " bytes.");
  }
  require_within("rank", shape.rank, shape.im2col ? 3 : 1, 5);
  require_aligned("address", reinterpret_cast<int64>(data));
  require_within("innermost stride", shape.strides[0], 1, 1);
  require_within("innermost box extent", shape.box[0], line_bytes / element, line_bytes / element);

  Map map{};
  map.data = static_cast<char*>(const_cast<void*>(data));
  map.element_bytes = static_cast<uint8>(element);
  map.rank = static_cast<uint8>(shape.rank);
  map.im2col = shape.im2col;
  map.rounds_to_tf32 = shape.rounds_to_tf32;
  map.mark = encoded_mark;
  for (int i = 0; i < shape.rank; ++i) {
    require_within("length", shape.lengths[i], 1, int64{1} << 32);
    map.lengths[i] = shape.lengths[i];
    if (i == 0 || !shape.im2col) {
      require_within("box extent", shape.box[i], 1, 256);
      map.box[i] = static_cast<short>(shape.box[i]);
    }
    if (i > 0) {
      require_within("stride", shape.strides[i], 0, (int64{1} << 40) / element - 1);
      map.byte_strides[i - 1] = shape.strides[i] * element;
      require_aligned("stride", map.byte_strides[i - 1]);
    }
  }
  if (shape.im2col) encode_im2col(shape, map);

  TensorMap encoded{};
  std::memcpy(&encoded, &map, sizeof(map));
  return encoded;
}

void tma_load(void* shared, const TensorMap& encoded, uint64* barrier, int rank, const int* at, const uint16* shift) {
  const bool im2col = shift != nullptr;
  current_block->use(im2col ? Family::tma_load_im2col : Family::tma_load);
  const Map map = decode(encoded, rank, im2col, at);
  for (int i = 1; im2col && i < rank - 1; ++i) {
    if (at[i] < map.first(i) || at[i] > map.last(i)) {
      fault("starts an im2col load at ", at[i], ", outside its corners ", map.first(i), " and ", map.last(i), ".");
    }
    if (shift[i - 1] >> im2col_bits(rank) != 0) fault("shifts an im2col load by ", shift[i - 1], ", which is too far.");
  }

  const int bytes = map.lines() * line_bytes;
  BoxImage box{current_block->shared_offset("a TMA load", shared, bytes, 1024), std::vector<char>(bytes)};
  Position position{};
  std::copy_n(at, rank, position.begin());
  for (int start = 0; start < bytes; start += line_bytes) {
    if (const Overlap overlap = find_overlap(map, position, shift); overlap.bytes > 0) {
      std::array<uint32, line_bytes / 4> line{};
      std::memcpy(&line[overlap.skipped_bytes / 4], overlap.global, overlap.bytes);
      if (map.rounds_to_tf32) round_to_tf32(line);
      for (int byte = 0; byte < line_bytes; byte += 16)
        std::memcpy(&box.data[swizzled(start + byte)], &line[byte / 4], 16);
    }
    if (im2col) {
      step_to_next_pixel(map, position);
    } else {
      step_in_box(map, at, position);
    }
  }
  start_box_load(barrier, std::move(box));
}

}  // namespace pleat::detail::emulation
