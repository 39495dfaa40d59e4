target_sources(pleat_driver PRIVATE command.cpp)
