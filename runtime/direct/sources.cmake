target_sources(pleat_runtime PRIVATE direct/estimate.cpp direct/planner.cpp)

pleat_kernels(direct TYPES float float16 bfloat16)
