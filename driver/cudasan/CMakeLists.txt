# The cudasan command, with `cudasan doctor` and `cudasan env`.

add_library(cudasan_commands STATIC
  Doctor.cpp
  GpuProbe.cpp
  ShellEnvironment.cpp
  Trial.cpp)
target_link_libraries(cudasan_commands
  PUBLIC cudasan_driver_support
  PRIVATE cudasan_cuda_headers)

add_executable(cudasan Main.cpp)
target_link_libraries(cudasan PRIVATE cudasan_commands cudasan_runs)
