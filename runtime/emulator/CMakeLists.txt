set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

add_library(pleat_emulator STATIC
  async_copy.cpp banks.cpp block.cpp fiber.cpp launch.cpp product.cpp scheduler.cpp target.cpp tma.cpp
  warp_matrix.cpp wgmma.cpp)
add_library(pleat::emulator ALIAS pleat_emulator)
target_link_libraries(pleat_emulator PUBLIC pleat::pleat PRIVATE Boost::context Threads::Threads)
target_compile_definitions(pleat_emulator PUBLIC PLEAT_WITH_EMULATOR)

# Stepping through a kernel in a debug build should not slow its matrix instructions down.
target_compile_options(pleat_emulator PRIVATE -O2 -fno-semantic-interposition)
