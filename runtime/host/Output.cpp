#include "runtime/host/Output.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace cudasan;

std::string cudasan::processPrefix() {
  return "==" + std::to_string(getpid()) + "==";
}

std::string cudasan::workingDirectory() {
  std::error_code Ignored;
  return std::filesystem::current_path(Ignored);
}

// Not stdio: another thread may hold a stream's lock while it waits for the
// GPU.
static void writeAll(int File, std::string_view Text) {
  while (!Text.empty()) {
    const ssize_t Written = write(File, Text.data(), Text.size());
    if (Written < 0 && errno != EINTR)
      return;
    Text.remove_prefix(std::max<ssize_t>(Written, 0));
  }
}

static void print(const std::string &Text) {
  const std::string &LogPath = options().LogPath;
  if (LogPath == "stderr" || LogPath == "stdout")
    return writeAll(LogPath == "stderr" ? STDERR_FILENO : STDOUT_FILENO, Text);
  const std::string Path = LogPath + "." + std::to_string(getpid());
  const int File =
      open(Path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (File < 0) {
    const std::string Reason = std::strerror(errno);
    return writeAll(STDERR_FILENO,
                    processPrefix() + "CudaSanitizer: warning: cannot write '" +
                        Path + "': " + Reason + "\n" + Text);
  }
  writeAll(File, Text);
  close(File);
}

// The program's buffered output helps to place the report.
static void flushProgramOutput() {
  if (ftrylockfile(stdout) == 0) {
    fflush(stdout);
    funlockfile(stdout);
  }
}

const Options &cudasan::options() {
  // Never destroyed: static destructors still call into the runtime.
  static const Options *const Parsed = [] {
    auto *Result = new Options;
    const char *Text = std::getenv("CUDASAN_OPTIONS");
    if (const auto Problem = Result->parse(Text ? Text : ""))
      fatal(*Problem);
    if (Result->Help)
      writeAll(STDERR_FILENO, Result->describe());
    return Result;
  }();
  return *Parsed;
}

void cudasan::note(const std::string &Message) {
  print(processPrefix() + "CudaSanitizer: " + Message + "\n");
}

void cudasan::warn(const std::string &Message) { note("warning: " + Message); }

void cudasan::fatal(const std::string &Message) {
  flushProgramOutput();
  writeAll(STDERR_FILENO,
           processPrefix() + "CudaSanitizer: fatal: " + Message + "\n");
  _exit(1);
}

void cudasan::printReport(const std::string &Text) {
  flushProgramOutput();
  print(Text);
}

void cudasan::exitAfterReport() {
  if (options().AbortOnError)
    std::abort();
  // Exit handlers would wait for the kernel that is waiting for us.
  _exit(int(options().ExitCode));
}
