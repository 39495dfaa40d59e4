set(PLEAT_KERNEL_FILTER . CACHE STRING
    "For quick builds: a regular expression for names such as gpu_mma_float16. A type needs its portable family.")

# Adds a file of instances to the library, once. Its back end is the first word of its name.
function(pleat_instances name content)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/${name}.cpp)
  get_target_property(sources pleat_runtime SOURCES)
  if(source IN_LIST sources)
    return()
  endif()
  file(CONFIGURE OUTPUT ${source} CONTENT "${content}")
  target_sources(pleat_runtime PRIVATE ${source})
  if(name MATCHES "^gpu")
    pleat_gpu_sources(${source} ${ARGN})
    # Their host code only plans.
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O1>)
  else()
    # More optimisation would cost the build more than it saves the tests.
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-O1;-g0")
  endif()
endfunction()

# pleat_kernels(FAMILY TYPES types... [NEEDS architectures] [OUTDONE_ON architecture])
#
# FAMILY<Operand>() is a list in tensor_operation/catalogue. Each type gets a file of its own for the GPU and another
# for the emulator. NEEDS is as pleat_gpu_sources() takes it; with none, the family runs everywhere. A build for the
# OUTDONE_ON architecture alone does without the family.
function(pleat_kernels family)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS;OUTDONE_ON" TYPES)
  set(header portable)
  if(arg_NEEDS)
    set(needs NEEDS ${arg_NEEDS})
    string(REGEX REPLACE "^gfx.*" amd header ${arg_NEEDS})
    string(REGEX REPLACE "^[0-9].*" nvidia header ${header})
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
      if(NOT name MATCHES "${PLEAT_KERNEL_FILTER}")
        continue()
      endif()
      pleat_instances(${name} "#include <pleat/tensor_operation/catalogue/${header}.hpp>

#include \"catalogue/instance.hpp\"

namespace pleat::detail {
void list_${name}(KernelList& list) { add_entries(list, catalogue::${family}<${type}>()); }
}
" ${needs})
      string(REGEX REPLACE "^tfloat32.*" float element ${type})
      string(REGEX MATCH "^int8$" integer ${type})
      string(REPLACE int8 "#define PLEAT_ONLY_FORWARD\n" only_forward "${integer}")
      pleat_instances(${back_end}_steps_${element}
                      "${only_forward}#define PLEAT_ELEMENT ${element}\n#include \"catalogue/shared_steps.hpp\"\n")

      string(COMPARE EQUAL ${back_end} emulator emulated)
      string(APPEND pleat_declarations "void list_${name}(KernelList&);\n")
      string(APPEND pleat_families "    {bool{${emulated}}, \"${${back_end}_needs}\", list_${name}},\n")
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
