# A user's project that needs only the headers. SOURCE is its program, and one of the other variables says where Pleat is.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(PLEAT_CHECKOUT)
  add_subdirectory(${PLEAT_CHECKOUT} pleat)
elseif(PLEAT_URL)
  include(FetchContent)
  FetchContent_Declare(pleat GIT_REPOSITORY ${PLEAT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(pleat)
else()
  find_package(pleat 0.1 REQUIRED ${PLEAT_COMPONENTS})
endif()

add_executable(consumer ${SOURCE})
target_link_libraries(consumer PRIVATE pleat::pleat)
