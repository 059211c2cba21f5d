target_sources(cudasan-plugin PRIVATE
  CheckedCopy.cpp
  Hooks.cpp
  Inputs.cpp
  Operations.cpp
  Roles.cpp)
