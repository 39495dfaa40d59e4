// In HIP mode, clang 15 crashes on the constraints of C++20's std::pair, as soon as a std::map is used. Without
// concepts, libstdc++ defines the same pair the C++17 way.
#pragma once

#include <compare>

#pragma push_macro("__cpp_lib_concepts")
#undef __cpp_lib_concepts
#include_next <bits/stl_pair.h>
#pragma pop_macro("__cpp_lib_concepts")
