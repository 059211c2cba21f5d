target_sources(cudasan-plugin PRIVATE
  Claims.cpp
  DeeperLoops.cpp
  DirectCopy.cpp
  Expressions.cpp
  Inductions.cpp)
