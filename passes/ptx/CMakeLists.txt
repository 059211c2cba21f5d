target_sources(cudasan-plugin PRIVATE ../cpu/LowerPtx.cpp)
