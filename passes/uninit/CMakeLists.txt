target_sources(cudasan-plugin PRIVATE
  Accesses.cpp
  Authors.cpp
  Calls.cpp
  Checkpoint.cpp
  Copies.cpp
  Flattening.cpp
  Grains.cpp
  Locals.cpp
  Poison.cpp
  Propagation.cpp
  Suspicion.cpp
  Taint.cpp
  Targets.cpp
  Tracker.cpp
  Transfer.cpp
  Witnesses.cpp)
