// Expands the option log_path.

#ifndef CUDASAN_HOST_SUPPORT_LOGPATH_H
#define CUDASAN_HOST_SUPPORT_LOGPATH_H

#include <string>

namespace cudasan {

// %p is Pid, %q{NAME} an environment variable, and %% a percent sign. If
// AddsPid is set and the pattern has neither %p nor a variable that is set,
// ".PID" is appended to keep the processes' files apart.
std::string expandLogPath(std::string_view Pattern, int Pid, bool AddsPid);

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_LOGPATH_H
