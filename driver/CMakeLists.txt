find_package(nlohmann_json 3.9 REQUIRED)

add_subdirectory(harness)
add_subdirectory(input)
add_subdirectory(peer)

add_executable(pleat_driver batch.cpp data_files.cpp explain.cpp main.cpp outcome.cpp run_job.cpp
                            output/console.cpp output/fields.cpp output/help.cpp output/provenance.cpp
                            output/records.cpp output/summary.cpp output/table.cpp)
set_target_properties(pleat_driver PROPERTIES OUTPUT_NAME pleat)
target_compile_definitions(pleat_driver PRIVATE PLEAT_VERSION="${PROJECT_VERSION}")
if(pleat_emulated_devices)
  set_source_files_properties(batch.cpp PROPERTIES COMPILE_DEFINITIONS PLEAT_EMULATED_DEVICES="${pleat_emulated_devices}")
endif()
target_link_libraries(pleat_driver PRIVATE pleat_harness pleat_input pleat_peer nlohmann_json::nlohmann_json)
add_subdirectory(operations)
add_subdirectory(tune)
