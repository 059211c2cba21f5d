cudasan_add_passes(tool
  Events.cpp
  UserTool.cpp)
