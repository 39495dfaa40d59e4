# Compiles one case of compile_failures.cpp, and holds the compiler's output against the case's comment.
# Takes COMPILER, INCLUDE, SOURCE, CASE and MOST_LINES.
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -I${INCLUDE} -D${CASE} ${SOURCE}
                OUTPUT_VARIABLE output ERROR_VARIABLE output)

function(fail reason)
  message("${output}")
  message(FATAL_ERROR "${reason}")
endfunction()

string(REGEX MATCHALL "error:" errors "${output}")
list(LENGTH errors error_count)
if(NOT error_count EQUAL 1)
  fail("There are ${error_count} errors, but must be one.")
endif()

string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH lines line_count)
if(line_count GREATER MOST_LINES)
  fail("The output has ${line_count} lines, but may have ${MOST_LINES}.")
endif()

file(STRINGS ${SOURCE} comment REGEX "defined\\(${CASE}\\)")
string(REGEX MATCHALL "\"[^\"]+\"" phrases "${comment}")
# The quoted source lines hold the names too, and do not count.
string(REGEX REPLACE "\n *[0-9]+ \\|[^\n]*" "" diagnosis "${output}")
foreach(phrase IN LISTS phrases)
  string(REPLACE "\"" "" phrase "${phrase}")
  if(NOT diagnosis MATCHES "${phrase}")
    fail("The output does not say '${phrase}'.")
  endif()
endforeach()
message("One error, in ${line_count} lines.")
