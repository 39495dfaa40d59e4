// What the host primitives ask of the emulator's library. Every kernel reads this file, so it only declares.
#pragma once

#include "../../element.hpp"
#include "../tensor_map.hpp"

namespace pleat::detail::emulation {

// The GPU thread that this host thread is running.
struct Running {
  int thread;
  int block;
  int blocks;
  char* shared;
  uint64 inline_shared_bytes;  // Loads within these need no call to check_shared. None while banks are being counted.
  int64 float16_dots;
  int64 int8_dots;
  bool flushes_subnormals;
  int chiplets;
};
extern constinit thread_local Running running;

struct Grid {
  const char* name;
  const void* kernel;
  int kernel_bytes;
  void (*call)(const void* kernel, char* shared);
  int blocks;
  int threads;
  int shared_bytes;
  bool starts_early;
};
void run(const Grid& grid);
int multiprocessor_count();
TensorMap encode_tensor_map(const TensorMapShape& shape, const void* data);

void sync_block();
void sync_group(int barrier, int threads);
void sync_warp();
void check_uniform(int value);
void await_previous_kernel();

enum class Access { load, store };

// All in bytes.
[[noreturn]] void reject_global(Access access, const void* data, int64 size, int64 offset, int64 displacement,
                                int bytes);
void check_shared(Access access, const void* address, int bytes);

// A null source gives zeros.
void copy_async(void* shared, const void* source, int bytes);
void commit_copies();
void await_copies(int pending);

void load_into_lds(void* first, const void* source);
void await_direct_loads();
void await_lds();
void meet_waves();

void mbarrier_init(uint64* barrier, int arrivals);
void mbarrier_arrive(uint64* barrier, int bytes);
void mbarrier_arrive_after_copies(uint64* barrier);
void mbarrier_wait(uint64* barrier, int parity);
void fence_async_proxy();

// `shift` is null for a tiled map.
void tma_load(void* shared, const TensorMap& encoded, uint64* barrier, int rank, const int* at, const uint16* shift);

enum class Operand { float32, tfloat32, float16, bfloat16, e4m3, e5m2, e4m3fnuz, e5m2fnuz, int8 };

template <class T>
inline constexpr Operand operand_of = same<T, float>             ? Operand::float32
                                      : same<T, tfloat32>        ? Operand::tfloat32
                                      : same<T, float16>         ? Operand::float16
                                      : same<T, bfloat16>        ? Operand::bfloat16
                                      : same<T, float8_e4m3>     ? Operand::e4m3
                                      : same<T, float8_e5m2>     ? Operand::e5m2
                                      : same<T, float8_e4m3fnuz> ? Operand::e4m3fnuz
                                      : same<T, float8_e5m2fnuz> ? Operand::e5m2fnuz
                                                                 : Operand::int8;

// One lane's registers.
struct Fragments {
  void* sums;
  const void* a;
  const void* b;
};

void load_matrices(const void* row, uint32* words, bool transposed);
void store_matrices(void* row, const uint32* words, bool transposed);
void mma_sync(Operand operand, Fragments fragments);
void mfma(Operand operand, int per_lane, Fragments fragments);
void wmma(Operand operand, int per_lane, Fragments fragments);

struct Wgmma {
  Operand operand;
  int n;
  uint64 a;
  uint64 b;
  bool a_mn_major;
  bool b_mn_major;
  bool accumulate;

  bool operator==(const Wgmma&) const = default;
};
uint64 wgmma_operand(const void* shared, int panel_bytes, int group_bytes);
void wgmma_begin();
void wgmma(const Wgmma& product, float* sums);
void wgmma_commit();
void wgmma_await(int pending);
void set_registers(int registers);

}  // namespace pleat::detail::emulation
