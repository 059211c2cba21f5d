cmake_minimum_required(VERSION 3.18)
project(user CXX CUDA)
find_package(cudasan 0.1 REQUIRED)

add_library(kernels STATIC fill.cu)
cudasan_enable(kernels CHECKS cuda-bounds DEVICE cpu)

# Built by the C++ compiler, so only the link can catch its allocation.
add_executable(app main.cpp)
target_include_directories(app PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(app kernels)

add_library(plain STATIC EXCLUDE_FROM_ALL fill.cu)
