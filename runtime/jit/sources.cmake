include(embed/embed.cmake)
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp *.hpp)
list(FILTER device_headers EXCLUDE REGEX "/(arch/host|runtime/(c_api|device|embed|emulator))/[^/]*$")
pleat_embed(device_headers ${device_headers})

target_sources(pleat_runtime PRIVATE jit/code.cpp jit/compiler.cpp jit/load_${PLEAT_GPU}.cpp jit/specialize.cpp)
target_link_libraries(pleat_runtime PRIVATE ${CMAKE_DL_LIBS})
