// AMD's primitives. They use the compiler's builtins alone, and so need neither HIP's headers nor its device libraries.
#pragma once

#include "matrix.hpp"
#include "memory.hpp"
#include "subnormals.hpp"
#include "thread.hpp"
