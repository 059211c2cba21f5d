# cudasan-clang++.

add_library(cudasan_clang_driver STATIC
  CpuDevice.cpp
  Dialect.cpp
  Ignorelist.cpp
  Options.cpp
  Plan.cpp
  Request.cpp
  Sanitizers.cpp
  Toolchain.cpp)
target_link_libraries(cudasan_clang_driver PUBLIC cudasan_driver_support)

add_executable(cudasan-clang Main.cpp)
set_target_properties(cudasan-clang PROPERTIES OUTPUT_NAME cudasan-clang++)
target_link_libraries(cudasan-clang PRIVATE cudasan_clang_driver)
cudasan_add_shim(cudasan-clang clang++)
