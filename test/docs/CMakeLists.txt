add_executable(tutorial tutorial.cpp)
target_link_libraries(tutorial PRIVATE pleat::pleat)

pleat_python_test(Docs docs_test.py
  ENVIRONMENT TUTORIAL=$<TARGET_FILE:tutorial> CXX=${CMAKE_CXX_COMPILER} PLEAT_INCLUDE=${PROJECT_BINARY_DIR}/include)

find_program(PLEAT_nvcc NAMES nvcc HINTS ${CUDAToolkit_BIN_DIR} PATHS /usr/local/cuda/bin)
foreach(compiler gcc nvcc)
  if(PLEAT_${compiler})
    pleat_python_test(CompileFailure.${compiler}.UsualMistakes mistakes_test.py
                      ENVIRONMENT COMPILER=${PLEAT_${compiler}} LABELS slow)
  else()
    pleat_skipped_test(CompileFailure.${compiler}.UsualMistakes "${compiler} was not found.")
  endif()
endforeach()
