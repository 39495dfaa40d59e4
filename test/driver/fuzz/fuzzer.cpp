#include <cstddef>
#include <cstdint>

#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  pleat::driver::fuzz::PLEAT_FUZZ_TARGET({bytes, bytes + count});
  return 0;
}
