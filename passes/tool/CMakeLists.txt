target_sources(cudasan-plugin PRIVATE Events.cpp Tool.cpp)
