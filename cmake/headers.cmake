# pleat::pleat, the header-only library. The link lets the build tree spell <pleat/...> as an install does.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include/pleat SYMBOLIC)

add_library(pleat_headers INTERFACE)
add_library(pleat::pleat ALIAS pleat_headers)
target_include_directories(pleat_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_compile_features(pleat_headers INTERFACE cxx_std_20)
