// CUDA's and HIP's 16-bit floats as Pleat's. Pleat's headers come first, to show that they need none of the vendor's.
#include <pleat/tensor_operation/copy/tensor.hpp>

#include "../harness.hpp"

#if defined(PLEAT_CUDA)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
using VendorBfloat16 = __nv_bfloat16;
#else
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
using VendorBfloat16 = hip_bfloat16;
#endif

namespace pleat::test {
namespace {

static_assert(!std::is_convertible_v<int, float16> && !std::is_convertible_v<float, bfloat16>);
static_assert(!std::is_convertible_v<__half, bfloat16> && !std::is_convertible_v<float16, VendorBfloat16>);

template <class Own, class Vendor>
void expect_to_take(uint16 bits_of_three) {
  Vendor vendors[4]{Vendor(3.F)};
  const Own own = vendors[0];
  EXPECT_EQ(own.bits, bits_of_three);
  EXPECT_EQ(Own{vendors[0]}.bits, bits_of_three);
  vendors[1] = own;
  EXPECT_EQ(static_cast<float>(vendors[1]), 3);
  EXPECT_EQ(convert<float>(vendors[1]), 3);
  EXPECT_EQ(static_cast<float>(convert<Vendor>(0.5)), 0.5);

  const auto view = packed(dim<"x">(4_c));
  const Own* const read = tensor(static_cast<const Vendor*>(vendors), view).data;
  Own* const written = tensor(vendors, view).data;
  EXPECT_EQ(static_cast<const void*>(read), vendors);
  EXPECT_EQ(written, read);
}

TEST(VendorTypes, ConvertOnTheHost) {
  expect_to_take<float16, __half>(0x4200);
  expect_to_take<bfloat16, VendorBfloat16>(0x4040);
}

struct Double {
  static constexpr int threads = 1;
  __half* data;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const float16 value = tensor(data, packed(dim<"x">(1_c))).data[0];
    *data = convert<float16>(2 * __half2float(value));
  }
};

TEST(VendorTypes, ConvertOnTheGpu) {
  RUN_ON("portable");
  const DeviceArray<__half> values(1, __half(3.F));
  launch(Double{values.data()}, 1);
  EXPECT_EQ(convert<float>(values.read()[0]), 6);
}

}  // namespace
}  // namespace pleat::test
