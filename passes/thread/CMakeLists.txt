target_sources(cudasan-plugin PRIVATE
  CheckedCopy.cpp
  Hooks.cpp
  Operations.cpp
  Roles.cpp)
