// Random kernels of accesses, fences, flags and barriers, against a model of
// PTX's rules. `program FIRST COUNT` runs those seeds; each with an odd number
// ends in its only race.
// RUN: %compile-threads --offload-arch=sm_90 -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=strict_races=1:sample_blocks=1 %t 0 60 | FileCheck %s
// CHECK: 60 kernels agree with the model, 30 of them with a race

#include "Child.h"
#include "SyncProgram.h"

struct Script {
  Step Steps[Actors][MostSteps];
};

#define STORE(Order)                                                           \
  asm volatile("st." Order ".u32 [%0], 1;" ::"l"(Flag) : "memory")
#define POLL(Order)                                                            \
  for (int Seen = 0; !Seen;)                                                   \
  asm volatile("ld." Order ".u32 %0, [%1];" : "=r"(Seen) : "l"(Flag))

// NOLINTBEGIN(bugprone-branch-clone,bugprone-infinite-loop): it ignores asm.
__device__ void set(const Step &S, const int *Flag) {
  if (S.IsOrdered && S.IsWide)
    STORE("release.gpu");
  else if (S.IsOrdered)
    STORE("release.cta");
  else if (S.IsWide)
    STORE("relaxed.gpu");
  else
    STORE("relaxed.cta");
}

__device__ void wait(const Step &S, const int *Flag) {
  if (S.IsOrdered && S.IsWide)
    POLL("acquire.gpu");
  else if (S.IsOrdered)
    POLL("acquire.cta");
  else if (S.IsWide)
    POLL("relaxed.gpu");
  else
    POLL("relaxed.cta");
  asm volatile("" ::: "memory");
}

__device__ void depart(const uint64_t *Mbarrier) {
  for (int IsDone = 0; !IsDone;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.b64 p, [%1], 0; "
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(IsDone)
                 : "l"(Mbarrier)
                 : "memory");
}
// NOLINTEND(bugprone-branch-clone,bugprone-infinite-loop)

__global__ void interpret(const Script *All, int *Data, int *Flags, int *Sums) {
  __shared__ int SharedData[Words], SharedFlags[MostSyncs];
  __shared__ uint64_t Mbarriers[MostSyncs];
  if (threadIdx.x < MostSyncs) {
    SharedData[threadIdx.x % Words] = SharedFlags[threadIdx.x] = 0;
    asm volatile("mbarrier.init.b64 [%0], 1;" ::"l"(&Mbarriers[threadIdx.x])
                 : "memory");
  }
  __syncthreads();
  const int Actor = blockIdx.x * Warps + threadIdx.x / 32;
  int Sum = 0;
  for (int Number = 0; All->Steps[Actor][Number].What != Step::End; ++Number) {
    const Step S = All->Steps[Actor][Number];
    int *Word = (S.IsShared ? SharedData : Data) + S.Index;
    const int *Flag = (S.IsShared ? SharedFlags : Flags) + S.Index;
    __syncwarp();
    if (S.What == Step::Barrier)
      __syncthreads();
    else if (S.What == Step::NamedBarrier)
      asm volatile("bar.sync %0, 64;" ::"r"(S.Index) : "memory");
    else if (threadIdx.x % 32 != 0)
      continue;
    else if (S.What == Step::Read)
      Sum += *Word;
    else if (S.What == Step::Write)
      *Word = 1 + Actor * 15 + Number % 15;
    else if (S.What == Step::Add)
      S.IsWide ? atomicAdd(Word, 1) : atomicAdd_block(Word, 1);
    else if (S.What == Step::Fence)
      S.IsWide ? __threadfence() : __threadfence_block();
    else if (S.What == Step::Set)
      set(S, Flag);
    else if (S.What == Step::Wait)
      wait(S, Flag);
    else if (S.What == Step::Arrive)
      asm volatile("mbarrier.arrive.b64 _, [%0];" ::"l"(&Mbarriers[S.Index])
                   : "memory");
    else
      depart(&Mbarriers[S.Index]);
  }
  Sums[blockIdx.x * blockDim.x + threadIdx.x] = Sum;
}

static int *createZeros(int Count) {
  int *Array = nullptr;
  CUDA(cudaMalloc(&Array, Count * sizeof(int)));
  CUDA(cudaMemset(Array, 0, Count * sizeof(int)));
  return Array;
}

static void run(const std::vector<Step> &Steps) {
  Script Own, *OnDevice = nullptr;
  int Counts[Actors] = {};
  for (const Step &S : Steps)
    Own.Steps[S.Actor][Counts[S.Actor]++] = S;
  CUDA(cudaMalloc(&OnDevice, sizeof Own));
  CUDA(cudaMemcpy(OnDevice, &Own, sizeof Own, cudaMemcpyDefault));
  int *Data = createZeros(Words), *Flags = createZeros(MostSyncs);
  int *Sums = createZeros(Actors * 32);
  void *Arguments[] = {&OnDevice, &Data, &Flags, &Sums};
  CUDA(cudaLaunchCooperativeKernel(interpret, Blocks, Warps * 32, Arguments));
  CUDA(cudaDeviceSynchronize());
}

static bool namesRace(const std::string &Text, const Step &Last) {
  return Text.find(Last.IsShared ? "shared-race" : "global-race") !=
             std::string::npos &&
         Text.find("element " + std::to_string(Last.Index) + " of " +
                   std::to_string(Words)) != std::string::npos;
}

int main(int Argc, char **Argv) {
  if (Argc != 3)
    return 2;
  const int First = std::stoi(Argv[1]), Count = std::stoi(Argv[2]);
  int Races = 0, Failures = 0;
  for (int Seed = First; Seed < First + Count; ++Seed) {
    const bool HasRace = Seed % 2;
    const std::vector<Step> Steps = Generator(Seed).generate(HasRace);
    int Status = 0;
    const std::string Text = runInChild(Status, [&Steps] { run(Steps); });
    Races += HasRace;
    if (HasRace ? Status != 0 && namesRace(Text, Steps.back()) : Status == 0)
      continue;
    ++Failures;
    printf("seed %d has %s race:\n%s", Seed, HasRace ? "a" : "no",
           Text.c_str());
    for (const Step &S : Steps)
      printf("  actor %d: kind %d, index %d, shared %d, wide %d, ordered %d\n",
             S.Actor, S.What, S.Index, S.IsShared, S.IsWide, S.IsOrdered);
    fflush(stdout);
  }
  printf("%d kernels agree with the model, %d of them with a race\n",
         Count - Failures, Races);
  // This process has run no kernel, and the runtime would warn of that.
  fflush(stdout);
  _exit(Failures != 0);
}
