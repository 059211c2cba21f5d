cudasan_add_passes(access
  Access.cpp
  AccessMarkers.cpp
  AccessNotes.cpp
  Address.cpp
  Fields.cpp
  PointerDifferences.cpp
  StaticObject.cpp)
