# The tests share the tasks.
add_library(pleat_tasks STATIC task.cpp)
target_link_libraries(pleat_tasks PUBLIC pleat_harness PRIVATE pleat_input pleat_peer)

target_sources(pleat_driver PRIVATE command.cpp report.cpp request.cpp subjects.cpp)
target_link_libraries(pleat_driver PRIVATE pleat_tasks)
