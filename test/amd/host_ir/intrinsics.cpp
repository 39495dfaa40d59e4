// AMD's LLVM intrinsics, on the emulator. retarget.py passes the address of the result, and then of each argument.
#include <array>
#include <cstring>
#include <pleat/utility/arch/host/emulator.hpp>
#include <pleat/utility/arch/primitives.hpp>
#include <string>
#include <vector>

namespace {

using namespace pleat;
using Resource = std::array<uint32, 4>;

void require(bool condition, const char* otherwise) {
  if (!condition) throw Error(Error::Kind::device_fault, otherwise);
}

// Null if the access is out of range.
char* locate(const Resource& resource, uint32 lane_offset, uint32 wave_offset, uint32 bytes) {
  const std::string_view target = emulator::Scope::current()->options().target;
  const uint32 format = target.starts_with("gfx9") ? 0x00020000 : target.starts_with("gfx10") ? 0x31014000 : 0x31004000;
  require(resource[1] >> 16 == 0 && resource[3] == format, "uses a resource that is not this GPU's raw buffer.");
  // A range check may leave the scalar offset out, add it or take it off the size. Each must give the same answer.
  require(wave_offset <= resource[2], "uses a scalar offset beyond the buffer's size.");
  if (lane_offset >= resource[2]) return nullptr;
  const uint64 offset = uint64{lane_offset} + wave_offset;
  require(offset + bytes <= resource[2],
          "accesses a vector that is in range only in part, or only without its scalar offset.");
  const uint64 address = (uint64{resource[1]} << 32 | resource[0]) + offset;
  require(address % bytes == 0, "makes a misaligned access.");
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// The part of a kernel's hidden arguments that gives the size of the grid.
struct HiddenArguments {
  std::array<uint32, 3> blocks;
  std::array<uint16, 3> block_size;
  std::array<uint16, 3> remainder;
};

// The start of HSA's packet, which gives it in threads.
struct DispatchPacket {
  uint32 header;
  std::array<uint16, 4> block_size;
  std::array<uint32, 3> threads;
};

std::array<std::vector<int>, 1024 / 32> first_values;  // Of each wave of the block, in the order of its reads.
std::array<std::size_t, 1024> lane_reads;

// The lanes' values may differ, as where a thread's number is read and then divided. Whichever lane comes first stands
// for lane 0, so a kernel that depends on which is read gives wrong results.
int read_first_lane(int value) {
  const int lanes = emulator::Scope::current()->options().target.starts_with("gfx9") ? 64 : 32;
  std::vector<int>& values = first_values[thread_index() / lanes];
  const std::size_t read = lane_reads[thread_index()]++;
  if (read == values.size()) values.push_back(value);
  return values[read];
}

}  // namespace

extern "C" {

void amdgcn_begin_block() {
  first_values = {};
  lane_reads = {};
}

extern int amdgcn_block_size;
extern std::array<uint32, 3> amdgcn_grid;
extern int amdgcn_columns_run;
extern const void* amdgcn_arguments;

void amdgcn_workitem_id_x(int& id) { id = thread_index(); }
void amdgcn_workgroup_id_x(int& id) { id = block_index() % amdgcn_columns_run; }
void amdgcn_workgroup_id_y(int& id) { id = block_index() / amdgcn_columns_run; }
void amdgcn_kernarg_segment_ptr(const void*& address) { address = amdgcn_arguments; }

void amdgcn_implicitarg_ptr(const void*& address) {
  static HiddenArguments arguments;
  arguments = {amdgcn_grid, {static_cast<uint16>(amdgcn_block_size), 1, 1}, {}};
  address = &arguments;
}

void amdgcn_dispatch_ptr(const void*& address) {
  static DispatchPacket packet;
  const auto size = static_cast<uint16>(amdgcn_block_size);
  packet = {0, {size, 1, 1}, {amdgcn_grid[0] * size, amdgcn_grid[1], 1}};
  address = &packet;
}

void amdgcn_s_barrier(void* /*result*/) { sync_block(); }
void amdgcn_s_waitcnt(void* /*result*/, const int& /*counts*/) {}
void amdgcn_s_wait_dscnt(void* /*result*/, const uint16& /*count*/) {}
void amdgcn_sched_barrier(void* /*result*/, const int& /*mask*/) {}
void amdgcn_sched_group_barrier(void* /*result*/, const int& /*mask*/, const int& /*size*/, const int& /*id*/) {}
void amdgcn_wave_barrier(void* /*result*/) { detail::sync_warp(); }
void amdgcn_readfirstlane_i32(int& result, const int& value) { result = read_first_lane(value); }
void amdgcn_readfirstlane_i64(int (&result)[2], const int (&value)[2]) {
  for (int half = 0; half < 2; ++half) result[half] = read_first_lane(value[half]);
}

#define BUFFER_INSTRUCTIONS(type, bytes)                                                                             \
  void amdgcn_raw_buffer_load_##type(void* result, const Resource& resource, const uint32& lane_offset,              \
                                     const uint32& wave_offset, const int& /*policy*/) {                             \
    std::memset(result, 0, bytes);                                                                                   \
    if (const char* source = locate(resource, lane_offset, wave_offset, bytes)) std::memcpy(result, source, bytes);  \
  }                                                                                                                  \
  void amdgcn_raw_buffer_store_##type(void* /*result*/, const void* value, const Resource& resource,                 \
                                      const uint32& lane_offset, const uint32& wave_offset, const int& /*policy*/) { \
    if (char* target = locate(resource, lane_offset, wave_offset, bytes)) std::memcpy(target, value, bytes);         \
  }
BUFFER_INSTRUCTIONS(i8, 1)
BUFFER_INSTRUCTIONS(i16, 2)
BUFFER_INSTRUCTIONS(i32, 4)
BUFFER_INSTRUCTIONS(v2i32, 8)
BUFFER_INSTRUCTIONS(v4i32, 16)

#define MFMA(name, T, n)                                                                                          \
  void amdgcn_mfma_##name(Array<Accumulator<T>, 4>& d, const Vector<T, n>& a, const Vector<T, n>& b,              \
                          const Array<Accumulator<T>, 4>& c, const int& cbsz, const int& abid, const int& blgp) { \
    require((cbsz | abid | blgp) == 0, "broadcasts within an MFMA.");                                             \
    detail::mfma(d = c, a, b);                                                                                    \
  }
MFMA(f32_16x16x4f32, float, 1)
MFMA(f32_16x16x16f16, float16, 4)
MFMA(f32_16x16x8bf16, bfloat16, 2)
MFMA(f32_16x16x16bf16_1k, bfloat16, 4)
MFMA(i32_16x16x16i8, int8, 4)
MFMA(i32_16x16x32_i8, int8, 8)
MFMA(f32_16x16x32_fp8_fp8, float8_e4m3fnuz, 8)  // As gfx942 reads them.
MFMA(f32_16x16x32_bf8_bf8, float8_e5m2fnuz, 8)

#define FLOAT_WMMA(name, T, n)                                                                           \
  void amdgcn_wmma_f32_16x16x16_##name(Array<float, 8>& d, const Vector<T, n>& a, const Vector<T, n>& b, \
                                       const Array<float, 8>& c) {                                       \
    detail::wmma(d = c, a, b);                                                                           \
  }
FLOAT_WMMA(f16_v8f32_v16f16, float16, 16)
FLOAT_WMMA(f16_v8f32_v8f16, float16, 8)
FLOAT_WMMA(bf16_v8f32_v16i16, bfloat16, 16)
FLOAT_WMMA(bf16_v8f32_v8i16, bfloat16, 8)
FLOAT_WMMA(fp8_fp8_v8f32_v2i32, float8_e4m3, 8)
FLOAT_WMMA(bf8_bf8_v8f32_v2i32, float8_e5m2, 8)

#define INT8_WMMA(name, n)                                                                                           \
  void amdgcn_wmma_i32_16x16x16_iu8_##name(Array<int32, 8>& d, const bool& a_signed, const Vector<int8, n>& a,       \
                                           const bool& b_signed, const Vector<int8, n>& b, const Array<int32, 8>& c, \
                                           const bool& saturates) {                                                  \
    require(a_signed && b_signed && !saturates, "runs an unsigned or saturating WMMA.");                             \
    detail::wmma(d = c, a, b);                                                                                       \
  }
INT8_WMMA(v8i32_v4i32, 16)
INT8_WMMA(v8i32_v2i32, 8)

void amdgcn_fdot2(float& d, const Vector<float16, 2>& a, const Vector<float16, 2>& b, const float& c,
                  const bool& saturates) {
  require(!saturates, "runs a saturating dot product.");
  d = detail::dot(c, a, b);
}

void amdgcn_sdot4(int32& d, const Vector<int8, 4>& a, const Vector<int8, 4>& b, const int32& c, const bool& saturates) {
  require(!saturates, "runs a saturating dot product.");
  d = detail::dot(c, a, b);
}

void amdgcn_sudot4(int32& d, const bool& a_signed, const Vector<int8, 4>& a, const bool& b_signed,
                   const Vector<int8, 4>& b, const int32& c, const bool& saturates) {
  require(a_signed && b_signed, "runs an unsigned dot product.");
  amdgcn_sdot4(d, a, b, c, saturates);
}

}  // extern "C"
