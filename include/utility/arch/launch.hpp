// launch(kernel, blocks, stream) for whichever compiler reads this file. Host only.
//
// A kernel is a trivially copyable object that holds its own arguments:
//
//   struct Scale {
//     static constexpr int threads = 256;
//     static constexpr int shared_bytes = 0;   // optional
//     static constexpr int min_blocks = 2;     // optional: blocks that should fit one multiprocessor's registers
//     Buffer<float> values;
//     PLEAT_DEVICE void operator()(char* shared) const;   // `shared` is aligned to 1024 bytes
//   };
//
// Each back end defines launch in an inline namespace of its own, so one program can hold a GPU's and the emulator's.
#pragma once

#include "compiler.hpp"

#if defined(PLEAT_CUDA)
#include "nvidia/launch.hpp"
#elif defined(PLEAT_HIP)
#include "amd/launch.hpp"
#else
#include "host/launch.hpp"
#endif
