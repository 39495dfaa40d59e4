set(ocp_formats float8_e4m3 float8_e5m2)

pleat_kernels(portable_fp8 TYPES ${ocp_formats})
pleat_kernels(direct_fp8 TYPES float8_e4m3)
pleat_kernels(ada_fp8 TYPES ${ocp_formats} NEEDS 89 OUTDONE_ON 90)
pleat_kernels(wgmma_fp8 TYPES ${ocp_formats} NEEDS 90a)
pleat_kernels(cdna3_fp8 TYPES float8_e4m3fnuz float8_e5m2fnuz NEEDS gfx942)
pleat_kernels(mfma_fp8 TYPES ${ocp_formats} NEEDS gfx950)
pleat_kernels(rdna4_fp8 TYPES ${ocp_formats} NEEDS ${rdna4})
