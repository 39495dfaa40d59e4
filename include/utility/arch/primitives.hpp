// The device primitives of whichever compiler reads this file. A plain host compiler gets the emulator's, which
// cover every target. The nvidia/ and amd/ headers say what each primitive does.
#pragma once

#include "compiler.hpp"

#if defined(PLEAT_CUDA)
#include "nvidia/async_copy.hpp"
#include "nvidia/mbarrier.hpp"
#include "nvidia/memory.hpp"
#include "nvidia/mma.hpp"
#include "nvidia/thread.hpp"
#include "nvidia/tma.hpp"
#include "nvidia/wgmma.hpp"
#elif defined(PLEAT_HIP)
#include "amd/primitives.hpp"
#else
#include "host/primitives.hpp"
#endif
