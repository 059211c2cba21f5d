# libcudasan.so and `cudasan run` both link it.
add_library(cudasan-kernel-pattern STATIC KernelPattern.cpp)
set_target_properties(cudasan-kernel-pattern PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
