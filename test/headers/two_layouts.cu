// nvcc gives this kernel 8 bytes on the device and 4 on the host, so it must not compile.
#include <pleat/utility/arch/launch.hpp>

struct Empty {};

struct Misplaced {
  static constexpr int threads = 32;
  [[no_unique_address]] Empty first;
  [[no_unique_address]] Empty second;
  int number;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {}
};

int main() { pleat::launch(Misplaced{}, 1); }
