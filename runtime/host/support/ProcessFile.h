// One process's file in a saved run. It is not thread-safe.
//
// The first record has counters of a fixed width, which are kept current in
// place through a mapping. That costs no system call and no more disk space, so
// they stay true when the process is killed or the disk is full.

#ifndef CUDASAN_HOST_SUPPORT_PROCESSFILE_H
#define CUDASAN_HOST_SUPPORT_PROCESSFILE_H

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace cudasan {

class ProcessFile {
public:
  enum Counter : uint8_t {
    // The records after the first, with any that could not be written.
    Records,
    Launches,
    CheckedLaunches,
    // Pending and Exited are 0 or 1.
    Pending,
    Exited,
    CounterCount
  };

  explicit ProcessFile(const std::string &Directory);

  void append(const char *Type, const nlohmann::ordered_json &Fields);
  void set(Counter Which, uint64_t Value);
  void add(Counter Which, uint64_t More) { set(Which, Values[Which] + More); }

private:
  std::string layOutCounters();
  bool create(const std::string &FirstRecord, size_t CounterBytes);

  std::string Path;
  // False once a record is cut short, since the next would run into it.
  bool IsWritable = false;
  // Null if the file system cannot map files.
  char *Mapping = nullptr;
  std::array<size_t, CounterCount> Offsets = {};
  std::array<uint64_t, CounterCount> Values = {};
};

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_PROCESSFILE_H
