option(PLEAT_FUZZ "Build the parsers' libFuzzer programs, with clang" OFF)

add_library(pleat_fuzz_targets STATIC targets.cpp)
target_link_libraries(pleat_fuzz_targets PUBLIC pleat_input)
pleat_test(fuzz_seeds_test SOURCES seeds_test.cpp LIBRARIES pleat_fuzz_targets LABELS emulator)

if(PLEAT_FUZZ)
  foreach(parser csv_list miopen_log npy flags)
    add_executable(${parser}_fuzzer fuzzer.cpp)
    target_compile_definitions(${parser}_fuzzer PRIVATE PLEAT_FUZZ_TARGET=${parser})
    target_link_libraries(${parser}_fuzzer PRIVATE pleat_fuzz_targets -fsanitize=fuzzer)
  endforeach()
endif()
