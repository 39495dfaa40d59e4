// gfx908 and gfx90a: the narrower instructions for int8 and bfloat16 that CDNA began with.
#pragma once

#include "cdna.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void cdna1(KernelList& list) {
  list_all_shapes<cdna_tiles<T>>(
      TiledKernels<T, Mfma<T, 16 / sizeof(T)>>{list, same<T, int8> ? "mfma_k16" : "mfma_k8", sizeof(T)});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
