find_package(Threads REQUIRED)

add_library(pleat_reference STATIC check.cpp convolution.cpp number.cpp operations.cpp prologue.cpp resampling.cpp
                                   tolerance.cpp)
add_library(pleat::reference ALIAS pleat_reference)
target_include_directories(pleat_reference PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(pleat_reference PUBLIC pleat::pleat Threads::Threads)

# Tests spend much of their time here, in debug builds too.
target_compile_options(pleat_reference PRIVATE -O2 -fno-semantic-interposition)
