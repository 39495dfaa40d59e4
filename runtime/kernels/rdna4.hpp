// gfx1201. Four blocks of eight waves share the 128 KiB of LDS of a workgroup processor.
#pragma once

#include <pleat/tensor_operation/atom/wmma.hpp>

#include "amd_lists.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void rdna4(KernelList& list) {
  list_all_shapes<rdna_tiles<T, 4>>(TiledKernels<T, Rdna4Wmma<T>>{list, "wmma", sizeof(T)});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
