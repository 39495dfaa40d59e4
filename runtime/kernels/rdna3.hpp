// gfx1100. Its operands take twice the registers of gfx1201's, which leaves room for three blocks of eight waves.
#pragma once

#include <pleat/tensor_operation/atom/wmma.hpp>

#include "amd_lists.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void rdna3(KernelList& list) {
  list_all_shapes<rdna_tiles<T, 3>>(TiledKernels<T, Rdna3Wmma<T>>{list, "wmma", 4});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
