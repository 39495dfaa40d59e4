if(PLEAT_GPU STREQUAL "cuda")
  # CMake 3.25.1 does not know that nvcc has C++20.
  set(as_gpu_code LANGUAGE CUDA COMPILE_OPTIONS -std=c++20)
  set(CMAKE_CUDA_ARCHITECTURES 80)
else()
  set(as_gpu_code LANGUAGE HIP)
endif()

foreach(example IN LISTS device_examples)
  set_source_files_properties(../${example}.cpp PROPERTIES ${as_gpu_code})
  add_example(${example}_gpu ../${example}.cpp pleat::pleat ${${example}_needs})
  set_tests_properties(Example.${example}_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endforeach()
