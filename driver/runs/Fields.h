// The fields of a saved record. One that is absent reads as empty.

#ifndef CUDASAN_DRIVER_RUNS_FIELDS_H
#define CUDASAN_DRIVER_RUNS_FIELDS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace cudasan::driver {

inline llvm::StringRef textIn(const llvm::json::Object &O,
                              llvm::StringRef Key) {
  return O.getString(Key).value_or("");
}

inline uint64_t countIn(const llvm::json::Object &O, llvm::StringRef Key) {
  const llvm::json::Value *Number = O.get(Key);
  return Number ? Number->getAsUINT64().value_or(0) : 0;
}

inline bool flagIn(const llvm::json::Object &O, llvm::StringRef Key) {
  return O.getBoolean(Key).value_or(false);
}

inline llvm::SmallVector<llvm::StringRef> textsIn(const llvm::json::Object &O,
                                                  llvm::StringRef Key) {
  llvm::SmallVector<llvm::StringRef> Texts;
  if (const llvm::json::Array *Entries = O.getArray(Key))
    for (const llvm::json::Value &Entry : *Entries)
      Texts.push_back(Entry.getAsString().value_or(""));
  return Texts;
}

inline std::string commandIn(const llvm::json::Object &O) {
  return llvm::join(textsIn(O, "command"), " ");
}

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_FIELDS_H
