add_executable(tutorial tutorial.cpp)
target_link_libraries(tutorial PRIVATE pleat::pleat)

pleat_python_test(Docs docs_test.py
  ENVIRONMENT TUTORIAL=$<TARGET_FILE:tutorial> CXX=${CMAKE_CXX_COMPILER} PLEAT_INCLUDE=${PROJECT_BINARY_DIR}/include)
