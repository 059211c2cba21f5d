cudasan_add_passes(thread
  CheckedCopy.cpp
  Hooks.cpp
  Inputs.cpp
  SyncRoles.cpp
  ThreadCheck.cpp)
