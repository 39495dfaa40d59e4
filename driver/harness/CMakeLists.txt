find_package(fmt 9 REQUIRED)

# Only fmt's headers: text.cpp compiles the rest.
add_library(pleat_text STATIC text.cpp)
target_include_directories(pleat_text PUBLIC ${PROJECT_SOURCE_DIR})
get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(pleat_text SYSTEM PUBLIC ${fmt_headers})
target_link_libraries(pleat_text PUBLIC pleat::pleat)

add_library(pleat_harness STATIC convolution_setup.cpp guarded_tensor.cpp memory.cpp moment_check.cpp timing.cpp
                                 trial.cpp)
target_link_libraries(pleat_harness PUBLIC pleat::runtime pleat::reference pleat_text PRIVATE pleat_device pleat_gpu)
if(NOT PLEAT_GPU STREQUAL "none")
  target_sources(pleat_harness PRIVATE passes.cpp)
  pleat_gpu_sources(passes.cpp)
endif()
