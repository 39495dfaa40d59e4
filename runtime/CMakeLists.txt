add_subdirectory(device)
add_subdirectory(reduction)

add_library(pleat_runtime STATIC operand_rules.cpp planned.cpp planner.cpp catalogue/catalogue.cpp product/arguments.cpp
                                 product/choice.cpp product/convolution.cpp product/convolution_task.cpp
                                 product/explain.cpp product/fp8_rules.cpp product/gemm.cpp product/gemm_task.cpp
                                 product/geometry.cpp product/routes.cpp product/sections.cpp product/slices.cpp
                                 product/staging.cpp)
add_library(pleat::runtime ALIAS pleat_runtime)
target_include_directories(pleat_runtime PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pleat_runtime PUBLIC pleat::pleat pleat_device PRIVATE pleat_reduction pleat_gpu)
if(PLEAT_EMULATOR)
  target_link_libraries(pleat_runtime PUBLIC pleat::emulator)
endif()

# It builds many views, and none is in a hurry.
set_source_files_properties(product/explain.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

include(catalogue/families.cmake)
pleat_kernels(portable TYPES float float16 bfloat16 int8)
pleat_kernels(fma TYPES float NEEDS 75)
pleat_kernels(mma TYPES float16 bfloat16 tfloat32 tfloat32x3 NEEDS 80 OUTDONE_ON 90)
pleat_kernels(mma TYPES int8 NEEDS 80)
pleat_kernels(mma_stencil TYPES float16 bfloat16 tfloat32 NEEDS 80)
pleat_kernels(wgmma_tma TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_tiles TYPES float16 bfloat16 NEEDS 90a)
pleat_kernels(wgmma_turns TYPES float16 bfloat16 NEEDS 90a)
pleat_kernels(wgmma_planar TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_vectors TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_taps TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_gather TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_shifts TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_gradient TYPES float16 bfloat16 tfloat32 NEEDS 90a)
pleat_kernels(wgmma_gradient_rows TYPES float16 bfloat16 NEEDS 90a)
pleat_kernels(wgmma_halo TYPES float16 bfloat16 NEEDS 90a)
pleat_kernels(wgmma_triple TYPES tfloat32x3 NEEDS 90a)
pleat_kernels(wgmma_product TYPES float16 bfloat16 tfloat32 NEEDS 90a)
include(catalogue/amd.cmake)
include(catalogue/fp8.cmake)
pleat_kernels(direct TYPES float float16 bfloat16)
pleat_write_catalogue()

include(jit/sources.cmake)
include(operations/sources.cmake)
include(resampling/sources.cmake)
include(moments/sources.cmake)
pleat_write_instances()
include(tuning/sources.cmake)
add_subdirectory(c_api)
