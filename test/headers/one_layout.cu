// Members that nvcc has laid out differently on the device. The test reads each argument's size there from the PTX.
#include <pleat/tensor_operation/copy/tensor.hpp>

using namespace pleat;

template <class Member>
struct Holder {
  Member member;
  float* after;
};

template <int Bytes, class Member>
__global__ void holds(const __grid_constant__ Holder<Member> holder) {
  static_assert(sizeof(holder) == Bytes);
  *holder.after = 0;
}

template <int Bytes, class Member>
void launch_with(const Member& member) {
  holds<Bytes><<<1, 1>>>(Holder<Member>{member, nullptr});
}

void launch_each(float* data, int length) {
  launch_with<16>(packed(dim<"n">(2_c), dim<"c">(2_c)));
  launch_with<16>(dim<"n">(2_c));
  const auto repeated = packed(dim<"c">(length)).broadcast<"h">(length).broadcast<"n">(length).reorder<"n", "h", "c">();
  launch_with<32>(repeated);
  launch_with<40>(tensor(data, repeated));
}
