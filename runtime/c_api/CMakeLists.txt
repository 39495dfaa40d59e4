add_library(pleat_c_api SHARED c_api.cpp)
add_library(pleat::c_api ALIAS pleat_c_api)
target_include_directories(pleat_c_api INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_compile_definitions(pleat_c_api PRIVATE PLEAT_VERSION="${PROJECT_VERSION}")
target_link_libraries(pleat_c_api PRIVATE pleat::runtime)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(pleat_c_api PRIVATE LINKER:--version-script=${exports})
# The C API only grows, so its SOVERSION does not follow the project's.
set_target_properties(pleat_c_api PROPERTIES OUTPUT_NAME pleat SOVERSION 1 LINK_DEPENDS ${exports}
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
