cmake_minimum_required(VERSION 3.25)
project(user CXX CUDA)

add_library(main OBJECT main.cpp)
target_include_directories(main PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})

add_library(kernels OBJECT fill.cu value.cu)
set_target_properties(kernels PROPERTIES
  CUDA_SEPARABLE_COMPILATION ON POSITION_INDEPENDENT_CODE ON)

foreach(Kind STATIC SHARED)
  add_library(${Kind}-library ${Kind} $<TARGET_OBJECTS:kernels>)
  set_target_properties(${Kind}-library PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  add_executable(with-${Kind})
  target_link_libraries(with-${Kind} main ${Kind}-library)
endforeach()
