// Runs a generated program in a process of its own, since a report ends that.
// The parent must not have used CUDA.

#ifndef CUDASAN_TEST_E2E_INPUTS_CHILD_H
#define CUDASAN_TEST_E2E_INPUTS_CHILD_H

#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

#define CUDA(Call)                                                             \
  if (const cudaError_t Error = (Call))                                        \
  fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorName(Error)), _exit(2)

/// Returns what the child printed to stderr.
template <class Function> std::string runInChild(int &Status, Function Run) {
  int Pipe[2];
  if (pipe(Pipe) != 0)
    abort();
  const pid_t Child = fork();
  if (Child == 0) {
    dup2(Pipe[1], STDERR_FILENO);
    Run();
    _exit(0);
  }
  close(Pipe[1]);
  std::string Text;
  char Piece[4096];
  for (ssize_t Size; (Size = read(Pipe[0], Piece, sizeof Piece)) > 0;)
    Text.append(Piece, Size);
  close(Pipe[0]);
  waitpid(Child, &Status, 0);
  return Text;
}

#endif
