set(rdna2 gfx1030,gfx1031,gfx1032)
set(rdna3 gfx1100,gfx1101,gfx1102,gfx1150,gfx1151)
set(rdna4 gfx1200,gfx1201)

pleat_kernels(cdna TYPES float float16 NEEDS gfx908,gfx90a,gfx942)
pleat_kernels(cdna TYPES bfloat16 NEEDS gfx90a,gfx942)
pleat_kernels(cdna TYPES int8 NEEDS gfx942)
pleat_kernels(cdna1 TYPES bfloat16 int8 NEEDS gfx908,gfx90a)
pleat_kernels(rdna3 TYPES float16 bfloat16 int8 NEEDS ${rdna3})
pleat_kernels(rdna4 TYPES float16 bfloat16 int8 NEEDS ${rdna4})
pleat_kernels(dots TYPES float NEEDS gfx906,${rdna2},${rdna3},${rdna4})
pleat_kernels(dots TYPES float16 bfloat16 int8 NEEDS gfx906,${rdna2})

block(PROPAGATE pleat_declarations pleat_families)
  set(PLEAT_EMULATOR OFF)  # No device emulates gfx950.
  pleat_kernels(cdna4 TYPES float float16 bfloat16 int8 NEEDS gfx950)
endblock()
