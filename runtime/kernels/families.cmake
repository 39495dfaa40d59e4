set(PLEAT_KERNEL_FILTER . CACHE STRING
    "For quick builds: a regular expression for names such as gpu_mma_float16. A type needs its portable family.")

# pleat_kernels(FAMILY TYPES types... [NEEDS architectures] [OUTDONE_ON architecture])
#
# kernels/FAMILY.hpp has a function template FAMILY<Operand>(KernelList&). Each type gets a file of its own for the GPU
# and another for the emulator. NEEDS is as pleat_gpu_sources() takes it; with none, the family runs everywhere.
# A build for the OUTDONE_ON architecture alone does without the family.
function(pleat_kernels family)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS;OUTDONE_ON" TYPES)
  if(arg_NEEDS)
    set(needs NEEDS ${arg_NEEDS})
  endif()
  set(back_ends "")
  if(PLEAT_EMULATOR)
    list(APPEND back_ends emulator)
  endif()
  set(emulator_needs "${arg_NEEDS}")
  set(gpu_needs "${arg_NEEDS}")
  if(PLEAT_GPU STREQUAL "hip" AND NOT arg_NEEDS MATCHES "^[0-9]")
    list(APPEND back_ends gpu)
  elseif(PLEAT_GPU STREQUAL "cuda" AND NOT arg_NEEDS MATCHES "^gfx")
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
      set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/${name}.cpp)
      file(CONFIGURE OUTPUT ${source} CONTENT [[
#include "kernels/${family}.hpp"
namespace pleat::detail {
void list_${name}(KernelList& list) { ${family}<${type}>(list); }
}
]])
      target_sources(pleat_runtime PRIVATE ${source})
      if(back_end STREQUAL "gpu")
        pleat_gpu_sources(${source} ${needs})
        # Their host code only builds views.
        set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O1>)
        set(emulated false)
      else()
        # More optimisation would cost the build more than it saves the tests.
        set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-O1;-g0")
        set(emulated true)
      endif()
      string(APPEND pleat_declarations "void list_${name}(KernelList&);\n")
      string(APPEND pleat_families "    {${emulated}, \"${${back_end}_needs}\", list_${name}},\n")
    endforeach()
  endforeach()
  return(PROPAGATE pleat_declarations pleat_families)
endfunction()

function(pleat_write_catalogue)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/families.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
#include "catalogue.hpp"
namespace pleat::detail {
${pleat_declarations}std::vector<Family> families() {
  return {
${pleat_families}  };
}
}
]])
  target_sources(pleat_runtime PRIVATE ${source})
endfunction()
