# Most of the emulator's build is the kernels of particular GPUs, so script/run adds each GPU's when it is first named.
set(PLEAT_EMULATED_TARGETS all CACHE STRING "The GPUs whose own kernels the emulator gets, such as sm_80;gfx942, or all")

# How the names of each target's families start, in the calls to pleat_kernels().
set(pleat_families_of_sm_80 "fma|mma")
set(pleat_families_of_sm_90a "fma|mma|ada|wgmma")
set(pleat_families_of_gfx906 "dots")
set(pleat_families_of_gfx90a "cdna1?_")
set(pleat_families_of_gfx942 "cdna3?_")
set(pleat_families_of_gfx950 "cdna4|mfma")
set(pleat_families_of_gfx1100 "rdna3|dots_float$")
set(pleat_families_of_gfx1201 "rdna4|dots_float$")

# Narrows PLEAT_KERNEL_FILTER, and tells the driver which devices to accept. A filter of the user's own comes first.
block(PROPAGATE PLEAT_KERNEL_FILTER pleat_emulated_devices)
  if(NOT PLEAT_EMULATED_TARGETS STREQUAL "all" AND "${PLEAT_KERNEL_FILTER}" MATCHES "^\\.?$")
    set(families "portable|direct|operations")
    set(pleat_emulated_devices cpu)
    foreach(target IN LISTS PLEAT_EMULATED_TARGETS)
      if(NOT DEFINED pleat_families_of_${target})
        message(FATAL_ERROR "PLEAT_EMULATED_TARGETS names '${target}', but must be all, or list targets that "
                            "`pleat devices` shows, such as \"sm_80;gfx942\".")
      endif()
      string(APPEND families "|${pleat_families_of_${target}}")
      string(APPEND pleat_emulated_devices ",cpu:${target}")
    endforeach()
    set(PLEAT_KERNEL_FILTER "^gpu_|^emulator_(${families})")
  endif()
endblock()
