add_subdirectory(harness)
add_subdirectory(peer)
