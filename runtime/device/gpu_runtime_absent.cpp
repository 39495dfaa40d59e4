// A build with no GPU back end. No Device is a GPU there, so nothing but the census should be asked for.
#include "gpu_runtime.hpp"

namespace pleat::detail::gpu {
namespace {

[[noreturn]] void refuse() { throw Error(Error::Kind::no_device, census().why_none); }

}  // namespace

const Census& census() {
  static const Census none{.devices = {}, .why_none = "This build has no GPU back end."};
  return none;
}

std::optional<int> enter(int) { refuse(); }
void leave(int) noexcept {}
void* allocate(std::size_t) { refuse(); }
void release(void*) noexcept {}
void set_bytes(void*, int, std::size_t) { refuse(); }
void queue_copy(void*, const void*, std::size_t, void*) { refuse(); }
void copy(void*, const void*, std::size_t) { refuse(); }
void synchronize() { refuse(); }
std::vector<double> time_launches(const Work&, int) { refuse(); }
std::vector<double> time_replays(const Work&, int) { refuse(); }

}  // namespace pleat::detail::gpu
