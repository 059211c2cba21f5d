# The llvm.nvvm intrinsics as host bitcode, which the plugin embeds.

set(Parts
  Arithmetic
  Async
  Atomics
  Barriers
  Conversions
  Integers
  Memory
  Registers
  SmallFloats
  Warp)

set(PartFiles)
foreach(Part IN LISTS Parts)
  set(File ${CMAKE_CURRENT_BINARY_DIR}/${Part}.bc)
  # Contraction would change results that must be exact.
  cudasan_add_bitcode(${File} ${Part}.cpp
    -fPIC -ffp-contract=off -fno-math-errno -fno-stack-protector)
  list(APPEND PartFiles ${File})
endforeach()

add_custom_command(OUTPUT ${CUDASAN_INTRINSICS_BITCODE}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${PartFiles}
    -o ${CUDASAN_INTRINSICS_BITCODE}
  DEPENDS ${PartFiles}
  VERBATIM)
add_custom_target(cudasan-intrinsics DEPENDS ${CUDASAN_INTRINSICS_BITCODE})
