# Writes the files named in LIST into SOURCE, as string literals.
cmake_minimum_required(VERSION 3.25)

function(name_of path result)
  cmake_path(NORMAL_PATH path)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${ROOT})
  string(REGEX REPLACE "^include/" "pleat/" path ${path})
  string(REGEX REPLACE "^runtime/(tuning/data/)?" "" path ${path})
  set(${result} ${path} PARENT_SCOPE)
endfunction()

file(READ ${LIST} paths)
string(STRIP "${paths}" paths)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${path} text)
  # Such a header says so in its opening comment.
  if(text MATCHES "^(//[^\n]*\n)*//[^\n]*Host only")
    continue()
  endif()
  # A run-time compiler finds a header by its spelling alone, so each must have just one.
  cmake_path(GET path PARENT_PATH folder)
  string(REGEX MATCHALL "#include \"[^\"]+\"" lines "${text}")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE ".*\"(.+)\"" "\\1" name ${line})
    if(EXISTS ${folder}/${name})
      name_of(${folder}/${name} name)
    endif()
    string(REPLACE ${line} "#include <${name}>" text "${text}")
  endforeach()
  name_of(${path} name)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

string(SHA256 digest "${entries}")
file(WRITE ${SOURCE} "#include \"embed/embedded.hpp\"
namespace pleat::detail {
static constexpr EmbeddedFile ${FUNCTION}_files[] = {
${entries}};
EmbeddedFiles ${FUNCTION}() { return {${FUNCTION}_files, \"${digest}\"}; }
}
")
