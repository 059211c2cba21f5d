target_sources(cudasan-plugin PRIVATE
  Claims.cpp
  DirectCopy.cpp
  Expressions.cpp
  Inductions.cpp)
