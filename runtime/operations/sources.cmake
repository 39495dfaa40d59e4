# GEMV and elementwise operations. Their names, such as gpu_operations_portable_float16, pass any filter that keeps the
# type's portable family.
set(operation_back_ends "")
if(PLEAT_EMULATOR)
  list(APPEND operation_back_ends emulator)
endif()
if(NOT PLEAT_GPU STREQUAL "none")
  list(APPEND operation_back_ends gpu)
endif()

foreach(back_end IN LISTS operation_back_ends)
  foreach(type float float16 bfloat16)
    set(name ${back_end}_operations_portable_${type})
    if(NOT name MATCHES "${PLEAT_KERNEL_FILTER}")
      continue()
    endif()
    string(COMPARE EQUAL ${back_end} emulator emulated)
    pleat_instances(${name} "#include \"operations/instantiate.hpp\"

namespace pleat::detail {
OperationInstances ${name}() { return instantiate_operations<${type}>(bool{${emulated}}, \"${type}\"); }
}
")
    string(APPEND operation_declarations "OperationInstances ${name}();\n")
    string(APPEND operation_calls "${name}(), ")
  endforeach()
endforeach()

configure_file(operations/instances.cpp.in instances/operations.cpp @ONLY)
target_sources(pleat_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/instances/operations.cpp operations/elementwise.cpp
                                     operations/gemv.cpp operations/layout.cpp operations/streaming.cpp)
