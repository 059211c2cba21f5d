#include "runtime/host/support/CTestAncestor.h"

#include "runtime/host/support/Text.h"

#include <filesystem>
#include <fstream>
#include <unistd.h>

using namespace cudasan;

static std::string procPath(pid_t Process, const char *Entry) {
  return "/proc/" + std::to_string(Process) + "/" + Entry;
}

// Empty if the process has ended.
static std::string statusField(pid_t Process, const std::string &Name) {
  const std::string Label = Name + ":\t";
  std::ifstream Status(procPath(Process, "status"));
  for (std::string Line; std::getline(Status, Line);)
    if (startsWith(Line, Label))
      return Line.substr(Label.size());
  return "";
}

// CTest's working directory would not lead to the log: it changes for a moment
// whenever another test starts.
static std::string openLogOf(pid_t CTest) {
  namespace fs = std::filesystem;
  std::error_code Failure, Closed;
  for (fs::directory_iterator File(procPath(CTest, "fd"), Failure), End;
       !Failure && File != End; File.increment(Failure)) {
    const fs::path Target = fs::read_symlink(*File, Closed);
    const std::string Name = Target.filename();
    // In a dashboard, the name has a tag after an underscore.
    if (startsWith(Name, "LastTest.") || startsWith(Name, "LastTest_"))
      return Target;
  }
  return "";
}

std::optional<CTestAncestor> cudasan::findCTestAncestor() {
  for (pid_t Child = getpid(), Parent = getppid(); Parent > 0;) {
    // Some distributions call it ctest3.
    if (startsWith(statusField(Parent, "Name"), "ctest"))
      if (std::string Log = openLogOf(Parent); !Log.empty())
        return CTestAncestor{Child, std::move(Log)};
    Child = Parent;
    Parent = std::strtol(statusField(Child, "PPid").c_str(), nullptr, 10);
  }
  return std::nullopt;
}
