find_package(Threads REQUIRED)
add_library(pleat_tuner STATIC ledger.cpp search.cpp ship.cpp workshop.cpp)
target_link_libraries(pleat_tuner PUBLIC pleat::runtime pleat_text Threads::Threads)

target_sources(pleat_driver PRIVATE command.cpp compile_apart.cpp convolution.cpp report.cpp)
target_link_libraries(pleat_driver PRIVATE pleat_tuner)
