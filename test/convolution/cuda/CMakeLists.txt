pleat_test(convolution_cuda_test SOURCES ../templates_test.cpp stream_test.cpp LIBRARIES convolution_support pleat_gpu)
pleat_gpu_sources(../templates_test.cpp NEEDS 90a)

pleat_test(context_cuda_test SOURCES context_test.cpp LIBRARIES convolution_support pleat_gpu ${CMAKE_DL_LIBS} LABELS gpu)

add_executable(plan_overhead overhead.cpp)
target_link_libraries(plan_overhead PRIVATE convolution_support pleat_gpu)
