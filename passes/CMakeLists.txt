# The passes as a library.

add_compile_options(-fno-exceptions)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Most folders then fit in one batch.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)

# It leaves LLVM's symbols to the program that links it or loads it.
add_library(cudasan-passes STATIC
  Instrument.cpp
  Passes.cpp
  Pipeline.cpp
  Prepare.cpp)
target_link_libraries(cudasan-passes PUBLIC cudasan_llvm_headers ${CMAKE_DL_LIBS})

# cudasan_add_passes(<folder> <source>...)
# A target for each folder keeps static names from clashing between folders.
function(cudasan_add_passes Folder)
  add_library(cudasan-passes-${Folder} OBJECT ${ARGN})
  target_link_libraries(cudasan-passes-${Folder} PRIVATE cudasan_llvm_headers)
  target_link_libraries(cudasan-passes PRIVATE cudasan-passes-${Folder})
endfunction()

foreach(Folder support access ptx semantics calls direct bounds uninit thread
    stream tool tuning host dialect lift cpu)
  add_subdirectory(${Folder})
endforeach()

add_subdirectory(main)
