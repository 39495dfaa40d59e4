include(embed/embed.cmake)
file(GLOB tuning_data CONFIGURE_DEPENDS tuning/data/*.json)
pleat_embed(tuning_data ${tuning_data})

target_sources(pleat_runtime PRIVATE tuning/convolution_key.cpp tuning/key.cpp tuning/lookup.cpp
                                     tuning/record.cpp tuning/shipped.cpp tuning/store.cpp)
# More optimisation would only slow the build.
set_source_files_properties(tuning/record.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
# Only its headers, so that an installed library does not depend on the package.
find_package(nlohmann_json 3.9 REQUIRED)
get_target_property(json_headers nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(pleat_runtime SYSTEM PRIVATE ${json_headers})
