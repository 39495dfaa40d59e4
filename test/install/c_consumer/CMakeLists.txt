# A user's project in C. SOURCE is its program.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

find_package(pleat 0.1 REQUIRED COMPONENTS c_api)
add_executable(consumer ${SOURCE})
target_link_libraries(consumer PRIVATE pleat::c_api)
