#include "runtime/host/support/ProcessFile.h"

#include "runtime/common/RunDirectory.h"
#include "runtime/host/support/CTestAncestor.h"
#include "runtime/host/support/Output.h"

#include <chrono>
#include <fcntl.h>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

using namespace cudasan;

constexpr size_t CounterWidth = 20;

// The start of a record, up to the fields that closeRecord adds.
static std::string openRecord(const char *Type) {
  return R"({"format":1,"type":")" + std::string(Type) + "\",";
}

static std::string closeRecord(const nlohmann::ordered_json &Fields) {
  return Fields
             .dump(-1, ' ', false,
                   nlohmann::ordered_json::error_handler_t::replace)
             .substr(1) +
         '\n';
}

static std::string padCounter(uint64_t Value) {
  const std::string Digits = std::to_string(Value);
  return std::string(CounterWidth - Digits.size(), ' ') + Digits;
}

// Process is a process's ID, or "self".
static std::vector<std::string> commandOf(const std::string &Process) {
  std::vector<std::string> Command;
  std::ifstream Words("/proc/" + Process + "/cmdline");
  for (std::string Word; std::getline(Words, Word, '\0');)
    Command.push_back(Word);
  return Command;
}

static nlohmann::ordered_json
describeProcess(const char *Host, const std::string &File, bool IsListed) {
  nlohmann::ordered_json Fields = {{"host", Host},
                                   {"pid", getpid()},
                                   {"command", commandOf("self")},
                                   {"directory", workingDirectory()},
                                   {"file", File},
                                   {"listed", IsListed}};
  for (const char *Name :
       {"SLURM_PROCID", "PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK"})
    if (const char *Rank = std::getenv(Name))
      Fields["rank"] = Rank;
  if (const std::optional<CTestAncestor> CTest = findCTestAncestor())
    Fields["ctest"] = {{"log", CTest->Log},
                       {"command", commandOf(std::to_string(CTest->Test))}};
  return Fields;
}

std::string ProcessFile::layOutCounters() {
  constexpr const char *Names[CounterCount] = {"records", "launches", "checked",
                                               "pending", "exited"};
  std::string Text = openRecord("process");
  for (size_t I = 0; I < CounterCount; ++I) {
    Text += '"' + std::string(Names[I]) + "\":";
    Offsets[I] = Text.size();
    Text += padCounter(0) + ',';
  }
  return Text;
}

bool ProcessFile::create(const std::string &FirstRecord, size_t CounterBytes) {
  if (!appendToFile(Path, FirstRecord))
    return false;
  const int File = open(Path.c_str(), O_RDWR | O_CLOEXEC);
  if (File < 0)
    return false;
  void *Mapped =
      mmap(nullptr, CounterBytes, PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  close(File);
  Mapping = Mapped == MAP_FAILED ? nullptr : static_cast<char *>(Mapped);
  return true;
}

ProcessFile::ProcessFile(const std::string &Directory) {
  utsname System = {};
  uname(&System);
  // The time tells apart processes in containers, which share their PIDs.
  const std::chrono::nanoseconds Now =
      std::chrono::system_clock::now().time_since_epoch();
  const std::string Name = System.nodename + ("-" + std::to_string(getpid())) +
                           "-" + std::to_string(Now.count()) + ".jsonl";
  Path = Directory + "/" + Name;

  const std::string Lock = Directory + "/" + RunLockName;
  const bool IsListed = access(Lock.c_str(), F_OK) == 0;
  const std::string Counters = layOutCounters();
  IsWritable = create(
      Counters + closeRecord(describeProcess(System.nodename, Name, IsListed)),
      Counters.size());
  if (IsWritable && (!IsListed || appendToFile(Lock, ".")))
    return;
  // Removing the lock tells `cudasan run` that records were lost. If that fails
  // too, only the exit status can say so.
  if (unlink(Lock.c_str()) != 0)
    abandonProcess("cannot save this process's records in '" + Directory + "'");
}

void ProcessFile::append(const char *Type,
                         const nlohmann::ordered_json &Fields) {
  add(Records, 1);
  IsWritable =
      IsWritable && appendToFile(Path, openRecord(Type) + closeRecord(Fields));
}

void ProcessFile::set(Counter Which, uint64_t Value) {
  if (std::exchange(Values[Which], Value) == Value)
    return;
  if (Mapping) {
    // From the right, so that the field is a number at every moment.
    volatile char *Digit = Mapping + Offsets[Which] + CounterWidth;
    do
      *--Digit = char('0' + Value % 10);
    while (Value /= 10);
    return;
  }
  // Opened each time, since the program may close any descriptor.
  std::fstream File(Path, std::ios::in | std::ios::out);
  File.seekp(std::streamoff(Offsets[Which])) << padCounter(Value);
}
