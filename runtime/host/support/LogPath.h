// Expands the option log_path.

#ifndef CUDASAN_HOST_SUPPORT_LOGPATH_H
#define CUDASAN_HOST_SUPPORT_LOGPATH_H

#include <string>

namespace cudasan {

// %p is Pid, %q{NAME} an environment variable, and %% a percent sign. With
// neither of the first two, AddsPid keeps the processes' files apart.
std::string expandLogPath(std::string_view Pattern, int Pid, bool AddsPid);

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_LOGPATH_H
