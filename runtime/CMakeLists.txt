add_subdirectory(device)
add_subdirectory(reduction)

add_library(pleat_runtime STATIC arguments.cpp catalogue.cpp choice.cpp estimate.cpp execution.cpp explain.cpp
                                 fit.cpp gemm.cpp geometry.cpp halo/planner.cpp operand_rules.cpp plan.cpp
                                 product_task.cpp spelling.cpp task.cpp variations.cpp)
add_library(pleat::runtime ALIAS pleat_runtime)
target_include_directories(pleat_runtime PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pleat_runtime PUBLIC pleat::pleat pleat_device PRIVATE pleat_reduction pleat_gpu)
if(PLEAT_EMULATOR)
  target_link_libraries(pleat_runtime PUBLIC pleat::emulator)
endif()

# It builds many views, and none is in a hurry.
set_source_files_properties(explain.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

include(kernels/families.cmake)
pleat_kernels(portable TYPES float float16 bfloat16 int8)
pleat_kernels(fma TYPES float NEEDS 75)
pleat_kernels(mma TYPES float16 bfloat16 tfloat32 tfloat32x3 NEEDS 80 OUTDONE_ON 90)
pleat_kernels(mma TYPES int8 NEEDS 80)
pleat_kernels(wgmma_tma TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_gather TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_shifts TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_gradient TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_halo TYPES float16 bfloat16 NEEDS 90a)
pleat_kernels(wgmma_triple TYPES tfloat32x3 NEEDS 90a)
pleat_kernels(wgmma_product TYPES float16 bfloat16 tfloat32 NEEDS 90a)
include(kernels/amd.cmake)
include(direct/sources.cmake)
pleat_write_catalogue()

include(jit/sources.cmake)
include(operations/sources.cmake)
include(tuning/sources.cmake)
add_subdirectory(c_api)
