// The primitives of every target, on the emulator. The nvidia/ and amd/ headers say what each does.
#pragma once

#include "amd.hpp"
#include "memory.hpp"
#include "nvidia.hpp"
#include "thread.hpp"
