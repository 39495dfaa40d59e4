# The parsers. They need neither a device nor the compiled library, so the fuzzers build quickly.
add_library(pleat_input STATIC column_aliases.cpp csv_header.cpp csv_list.cpp csv_records.cpp csv_words.cpp flags.cpp
                               fusion_flags.cpp job.cpp list_file.cpp log_phrases.cpp miopen_log.cpp npy.cpp
                               overwriting.cpp plain_text.cpp problem_list.cpp seen_problems.cpp shell_words.cpp
                               strings.cpp)
target_link_libraries(pleat_input PUBLIC pleat_text)
