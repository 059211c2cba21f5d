// Device memory played by host memory, so that a test can read the shadow table
// with the code that kernels use.

#ifndef CUDASAN_TEST_UNIT_HOST_FAKESTORAGE_H
#define CUDASAN_TEST_UNIT_HOST_FAKESTORAGE_H

#include "runtime/host/device/ShadowTable.h"

#include <cstring>
#include <functional>
#include <ostream>

// GoogleTest finds these two by argument-dependent look-up.
namespace cudasan::abi {

inline bool operator==(ShadowEntry A, ShadowEntry B) {
  return A.Begin == B.Begin && A.End == B.End;
}

inline std::ostream &operator<<(std::ostream &Out, ShadowEntry Entry) {
  return Out << '{' << Entry.Begin << ", " << Entry.End << '}';
}

} // namespace cudasan::abi

namespace cudasan::test {

// Where the driver tends to put allocations. It starts a region.
constexpr uint64_t Base = 0x7f0000000000;
constexpr abi::ShadowEntry Untracked = {};

class FakeStorage : public DeviceStorage {
public:
  uint64_t allocate(size_t Size) override {
    if (IsFull)
      return 0;
    return reinterpret_cast<uint64_t>(
        Blocks.emplace_back(Size / sizeof(abi::ShadowEntry) + 1).data());
  }
  void write(uint64_t Address, const void *Data, size_t Size) override {
    std::memcpy(reinterpret_cast<void *>(Address), Data, Size);
    BytesWritten += Size;
    HasUnfinishedWrites = true;
    if (AfterWrite)
      AfterWrite();
  }
  void finishWrites() override { HasUnfinishedWrites = false; }

  bool IsFull = false;
  bool HasUnfinishedWrites = false;
  size_t BytesWritten = 0;
  std::function<void()> AfterWrite;

private:
  std::vector<std::vector<abi::ShadowEntry>> Blocks;
};

struct PlainReader {
  template <class T> static T read(const T *Word) { return *Word; }
};

inline abi::ShadowEntry lookUp(const abi::ShadowRoot &Root, uint64_t Address) {
  return abi::findEntry<PlainReader>(Root, Address);
}

inline abi::ShadowEntry live(uint64_t Begin, uint64_t Size) {
  return abi::ShadowEntry::live(int64_t(Begin), int64_t(Begin + Size));
}

inline abi::ShadowEntry freed(uint64_t Begin, uint64_t Size) {
  return abi::ShadowEntry::freed(int64_t(Begin), int64_t(Begin + Size));
}

} // namespace cudasan::test

#endif // CUDASAN_TEST_UNIT_HOST_FAKESTORAGE_H
