// The GPU tests, in one file so that each pass of the compiler reads GoogleTest once.
#include "../../primitives/amd_test.cpp"
#include "../../primitives/memory_test.cpp"
#include "../convolution_test.cpp"
