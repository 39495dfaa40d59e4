set(PLEAT_KERNEL_FILTER . CACHE STRING
    "For quick builds: a regular expression for names such as gpu_mma_float16. A type needs its portable family.")
set(PLEAT_GPU_TYPES all CACHE STRING
    "The types whose convolutions and GEMMs a GPU gets: all, or some of fp32, fp16, bf16, int8 and fp8.")
foreach(type IN LISTS PLEAT_GPU_TYPES)
  if(NOT type MATCHES "^(all|fp32|fp16|bf16|int8|fp8)$")
    message(FATAL_ERROR "PLEAT_GPU_TYPES names '${type}', but must be all, or some of fp32, fp16, bf16, int8 and fp8.")
  endif()
endforeach()
set(pleat_type_of_float fp32)
set(pleat_type_of_float16 fp16)
set(pleat_type_of_bfloat16 bf16)
set(pleat_type_of_int8 int8)
set(pleat_type_of_float8_e4m3 fp8)

# Adds instances to the library, once. The first word of their name is their back end.
#
# Families of one kind share most of their views, so a host compiler takes a third of the time for them together. The
# emulator therefore has a file for each first word of a family. nvcc gains only a fifth, and all cores should work, so
# there a file has one family's types, unless those are built one by one. AMD's targets differ from type to type.
function(pleat_instances name content)
  get_target_property(names pleat_runtime PLEAT_INSTANCES)
  if(name IN_LIST names)
    return()
  endif()
  set_property(TARGET pleat_runtime APPEND PROPERTY PLEAT_INSTANCES ${name})
  string(REGEX REPLACE "^(emulator_[a-z]+).*" "\\1" file ${name})
  if(PLEAT_GPU STREQUAL "cuda" AND PLEAT_GPU_TYPES STREQUAL "all")
    string(REGEX REPLACE "_([bt]?float[0-9x]*(_e.m.)?|int8)$" "" file ${file})
  endif()
  set_property(TARGET pleat_runtime APPEND PROPERTY PLEAT_INSTANCE_FILES ${file})
  set_property(TARGET pleat_runtime APPEND_STRING PROPERTY PLEAT_TEXT_OF_${file} "${content}")

  set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/${file}.cpp)
  if(name MATCHES "^gpu")
    pleat_gpu_sources(${source} ${ARGN})
    # Their host code only plans.
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O1>)
    if(NOT name MATCHES "stencil|fma|gradient_rows") # Some of those would run 3% to 25% slower.
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS PLEAT_LEAVE_INLINING)
    endif()
  else()
    # More optimisation would cost the build more than it saves the tests.
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-O1;-g0")
  endif()
endfunction()

function(pleat_write_instances)
  get_target_property(files pleat_runtime PLEAT_INSTANCE_FILES)
  list(REMOVE_DUPLICATES files)
  foreach(file IN LISTS files)
    get_target_property(content pleat_runtime PLEAT_TEXT_OF_${file})
    string(REGEX MATCHALL "#include [^\n]*\n" includes "${content}")
    string(REGEX REPLACE "#include [^\n]*\n+" "" content "${content}")
    list(REMOVE_DUPLICATES includes)
    string(JOIN "" includes ${includes})
    file(CONFIGURE OUTPUT instances/${file}.cpp CONTENT "${includes}\n${content}")
    target_sources(pleat_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/instances/${file}.cpp)
  endforeach()
endfunction()

# pleat_kernels(FAMILY TYPES types... [NEEDS architectures] [OUTDONE_ON architecture])
#
# FAMILY<Operand>() is a list in tensor_operation/catalogue. NEEDS is as pleat_gpu_sources() takes it; with none, the
# family runs everywhere. A build for the OUTDONE_ON architecture alone does without the family. So that such a GPU has
# the same plans in every build, nothing chooses the family beside that architecture's own.
function(pleat_kernels family)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS;OUTDONE_ON" TYPES)
  set(header portable)
  if(arg_NEEDS)
    set(needs NEEDS ${arg_NEEDS})
    string(REGEX REPLACE "^gfx.*" amd header ${arg_NEEDS})
    string(REGEX REPLACE "^[0-9].*" nvidia header ${header})
  endif()

  set(list_header ${header})
  if(family MATCHES "_fp8$")
    set(list_header fp8)
  endif()

  set(back_ends "")
  if(PLEAT_EMULATOR)
    list(APPEND back_ends emulator)
  endif()
  set(emulator_needs "${arg_NEEDS}")
  set(gpu_needs "${arg_NEEDS}")
  if(PLEAT_GPU STREQUAL "hip" AND NOT header STREQUAL "nvidia")
    list(APPEND back_ends gpu)
  elseif(PLEAT_GPU STREQUAL "cuda" AND NOT header STREQUAL "amd")
    if(NOT PLEAT_CUDA_ARCHITECTURES STREQUAL "${arg_OUTDONE_ON}"
       AND (90 IN_LIST PLEAT_CUDA_ARCHITECTURES OR NOT arg_NEEDS STREQUAL "90a"))
      list(APPEND back_ends gpu)
    endif()
    if(NOT arg_NEEDS STREQUAL "90a" AND NOT arg_NEEDS GREATER pleat_oldest_cuda_architecture)
      set(gpu_needs ${pleat_oldest_cuda_architecture})
    endif()
  endif()

  foreach(back_end IN LISTS back_ends)
    foreach(type IN LISTS arg_TYPES)
      set(name ${back_end}_${family}_${type})
      string(REGEX REPLACE "^tfloat32.*" float element ${type})
      string(REGEX REPLACE "^float8.*" float8_e4m3 element ${element})
      if(NOT name MATCHES "${PLEAT_KERNEL_FILTER}"
         OR (back_end STREQUAL "gpu" AND NOT PLEAT_GPU_TYPES MATCHES "all|${pleat_type_of_${element}}"))
        continue()
      endif()
      pleat_instances(${name} "#include <pleat/tensor_operation/catalogue/${list_header}.hpp>

#include \"catalogue/instance.hpp\"

namespace pleat::detail {
void list_${name}(KernelList& list) { add_entries(list, catalogue::${family}<${type}>()); }
}
" ${needs})
      set(steps ALL)
      if(element STREQUAL "int8")
        set(steps INTEGER)
      elseif(element MATCHES "^float8")
        set(steps FORWARD)
      endif()
      pleat_instances(${back_end}_steps_${element}
                      "#include \"catalogue/shared_steps.hpp\"\n\nPLEAT_${steps}_STEPS(${element})\n")
      if(steps STREQUAL "ALL") # For gradients in fp32.
        pleat_instances(${back_end}_steps_float "#include \"catalogue/shared_steps.hpp\"\n\nPLEAT_ALL_STEPS(float)\n")
      endif()

      string(COMPARE EQUAL ${back_end} emulator emulated)
      string(APPEND pleat_declarations "void list_${name}(KernelList&);\n")
      string(APPEND pleat_families
             "    {bool{${emulated}}, \"${${back_end}_needs}\", \"${arg_OUTDONE_ON}\", list_${name}},\n")
    endforeach()
  endforeach()
  return(PROPAGATE pleat_declarations pleat_families)
endfunction()

function(pleat_write_catalogue)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/families.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
#include "catalogue/kernel.hpp"

namespace pleat::detail {
${pleat_declarations}std::vector<Family> families() {
  return {
${pleat_families}  };
}
}
]])
  target_sources(pleat_runtime PRIVATE ${source})
endfunction()
