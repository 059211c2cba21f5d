// Clang's errors as data. The frontend plugin writes them, and cudasan-nvcc
// repairs a source from them.
//
// Each error, and each note on an error, adds a line of JSON to the log:
//
//   {"id": 4242, "note": false, "arguments": [2, null, "text"], "places": [
//     {"file": "612E6375", "begin": 40, "tokenEnd": 43, "rangeEnd": 57}]}
//
// "id" is a clang::diag constant. An argument is null unless it is an integer
// or a string. "places" has the diagnostic's location in the body of each macro
// that it came from, innermost first, and last its location in the file. A path
// is in hexadecimal, since it need not be UTF-8. The other numbers are byte
// offsets, which #line does not change.

#ifndef CUDASAN_COMMON_CLANGERRORLOG_H
#define CUDASAN_COMMON_CLANGERRORLOG_H

namespace cudasan {

// Names the log. As an option, the temporary path would end up in objects that
// record their command line, and builds would not be reproducible.
constexpr char ClangErrorLogVariable[] = "CUDASAN_CLANG_ERROR_LOG";

} // namespace cudasan

#endif // CUDASAN_COMMON_CLANGERRORLOG_H
