# The parsers. They need neither a device nor the compiled library, so the fuzzers build quickly.
add_library(pleat_input STATIC csv_list.cpp csv_records.cpp flags.cpp job.cpp list_file.cpp miopen_log.cpp npy.cpp
                               plain_text.cpp problem_list.cpp strings.cpp)
target_link_libraries(pleat_input PUBLIC pleat_text)
