add_subdirectory(device)
add_subdirectory(reduction)

add_library(pleat_runtime STATIC arguments.cpp catalogue.cpp choice.cpp estimate.cpp execution.cpp explain.cpp
                                 fit.cpp geometry.cpp plan.cpp task.cpp)
add_library(pleat::runtime ALIAS pleat_runtime)
target_include_directories(pleat_runtime PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pleat_runtime PUBLIC pleat::pleat pleat_device PRIVATE pleat_reduction pleat_gpu)
if(PLEAT_EMULATOR)
  target_link_libraries(pleat_runtime PUBLIC pleat::emulator)
endif()

include(kernels/families.cmake)
pleat_kernels(portable TYPES float float16 bfloat16 int8)
pleat_kernels(fma TYPES float)
pleat_kernels(mma TYPES float16 bfloat16 int8 tfloat32 tfloat32x3 NEEDS 80)
pleat_write_catalogue()
