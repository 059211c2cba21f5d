// Random writes, copies and reads agree with a byte-exact model.
//
// The program takes a seed, and logs each operation. It makes every read that
// the model calls legal, and some that must be reported. A site is reported only
// once, so each of those has a site of its own. Inputs/judge compares the log
// with the reports.
// RUN: %compile -O2 -fsanitize-recover=cuda-address %s -o %t
// RUN: python3 %S/Inputs/judge %t 0 8

#include "Inputs/Model.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <tuple>
#include <utility>

#define CUDA(Call) require((Call) == cudaSuccess, #Call)

static void require(bool Holds, const char *What) {
  if (Holds)
    return;
  printf("failed: %s\n", What);
  exit(2);
}

// A width is 1 << Log bytes. Site S reads at Log = S % Logs, and the first site
// of each width takes all of the legal reads.
constexpr int Logs = 5;
constexpr int Rounds = 6;
constexpr int SitesPerWidth = 1 + 2 * Rounds;
constexpr int BufferSize = 128, TileSize = 48, MaxCopy = 24;

template <int Log>
using Unsigned = std::tuple_element_t<
    Log, std::tuple<uint8_t, uint16_t, uint32_t, uint64_t, __uint128_t>>;

__host__ __device__ uint64_t digest(__uint128_t Value) {
  return uint64_t(Value) + 3 * uint64_t(Value >> 64) + 1;
}

template <int Site> __device__ __noinline__ uint64_t site(const char *From) {
  return digest(*reinterpret_cast<const Unsigned<Site % Logs> *>(From));
}

struct Read {
  int Site, Offset;
};

struct Reads {
  int Count;
  Read List[2 * BufferSize];
};

template <int... Sites>
__device__ __noinline__ uint64_t readAt(int Site, const char *From,
                                        std::integer_sequence<int, Sites...>) {
  uint64_t Value = 0;
  (void)((Site == Sites && (Value = site<Sites>(From), true)) || ...);
  return Value;
}

__device__ void readAll(const char *Base, const Reads *Plan, uint64_t *Out) {
  for (int I = 0; I < Plan->Count; ++I)
    Out[I] = readAt(Plan->List[I].Site, Base + Plan->List[I].Offset,
                    std::make_integer_sequence<int, Logs * SitesPerWidth>());
}

__global__ void readGlobal(const char *Base, const Reads *Plan, uint64_t *Out) {
  readAll(Base, Plan, Out);
}

// A kernel for each kind of store, so that narrow ones leave a fine grain.
template <int Log> __global__ void store(char *To, __uint128_t Value) {
  *reinterpret_cast<Unsigned<Log> *>(To) = Value;
}

__global__ void exchange(unsigned *To, unsigned Value) {
  atomicExch(To, Value);
}
__global__ void add(unsigned *To, unsigned Value) { atomicAdd(To, Value); }
__global__ void setBytes(char *To, int Value, int Size) {
  memset(To, Value, Size);
}
__global__ void copyBytes(char *To, const char *From, int Size) {
  memcpy(To, From, Size);
}

template <int Size, int Alignment>
__global__ void copyStruct(char *To, const char *From) {
  struct alignas(Alignment) Chunk {
    char Bytes[Size];
  };
  *reinterpret_cast<Chunk *>(To) = *reinterpret_cast<const Chunk *>(From);
}

struct Copy {
  int To, From, Size;
};

/// What happens to a tile in shared or local memory, in this order.
struct Script {
  Copy In[2];
  struct {
    __uint128_t Value;
    int Log, Offset;
  } Stores[3];
  Copy Out;
};

__device__ __forceinline__ void storeAs(int Log, char *To, __uint128_t Value) {
  if (Log == 0)
    *reinterpret_cast<Unsigned<0> *>(To) = Value;
  else if (Log == 1)
    *reinterpret_cast<Unsigned<1> *>(To) = Value;
  else if (Log == 2)
    *reinterpret_cast<Unsigned<2> *>(To) = Value;
  else if (Log == 3)
    *reinterpret_cast<Unsigned<3> *>(To) = Value;
  else
    *reinterpret_cast<Unsigned<4> *>(To) = Value;
}

template <bool IsShared>
__global__ void stage(Script S, char *To, const char *From, const Reads *Plan,
                      uint64_t *Out) {
  __shared__ __align__(16) char Shared[TileSize];
  alignas(16) char Local[TileSize];
  char *Tile = IsShared ? Shared : Local;
  for (const Copy &In : S.In)
    memcpy(Tile + In.To, From + In.From, In.Size);
  for (const auto &Store : S.Stores)
    storeAs(Store.Log, Tile + Store.Offset, Store.Value);
  readAll(Tile, Plan, Out);
  memcpy(To + S.Out.To, Tile + S.Out.From, S.Out.Size);
}

namespace {
struct Buffer {
  char Name;
  /// Of the widest store that kernels may make here.
  int MaxLog;
  char *Device = nullptr;
  Model Expected{BufferSize, false};
};

class Run {
public:
  explicit Run(unsigned Seed) : Random(Seed) {
    CUDA(cudaMalloc(&DevicePlan, sizeof(Reads)));
    CUDA(cudaMalloc(&DeviceValues, 2 * BufferSize * sizeof(uint64_t)));
  }

  void round(int Round) {
    puts("fresh buffers");
    Buffers = {{'a', 0}, {'b', 1}, {'c', 4}, {'d', 4}};
    for (Buffer &B : Buffers)
      CUDA(cudaMalloc(&B.Device, BufferSize));
    for (int Step = 20 + below(60); Step > 0; --Step) {
      operate();
      // A launch raises the grain at once, even for the work that is queued.
      CUDA(cudaDeviceSynchronize());
    }
    stageThroughTile(Round % 2, /*PlantsReads=*/true);
    int Planted = below(Buffers.size());
    for (Buffer &B : Buffers) {
      printf("read %c\n", B.Name);
      Reads Plan = plan(B.Expected, &B == &Buffers[Planted], "global");
      readGlobal<<<1, 1>>>(B.Device, DevicePlan, DeviceValues);
      compare(Plan, B.Expected);
      CUDA(cudaFree(B.Device));
    }
  }

private:
  int below(int Limit) { return Random() % Limit; }
  int alignedOffset(int Size, int Width) { return below(Size / Width) * Width; }
  Buffer &anyBuffer() { return Buffers[below(Buffers.size())]; }

  /// One that takes stores of any width, which the caller will make.
  Buffer &wideBuffer() {
    Buffer &B = Buffers[2 + below(2)];
    B.Expected.widen(4);
    return B;
  }

  Buffer &otherThan(const Buffer &B) {
    return Buffers[(&B - Buffers.data() + 1 + below(3)) % Buffers.size()];
  }

  /// Returns bytes of which none, about half or all are the pattern's.
  std::vector<uint8_t> data(int Offset, int Size) {
    int Halves = below(3), Phase = below(8) ? Offset : below(4);
    std::vector<uint8_t> Bytes(Size);
    for (int I = 0; I < Size; ++I) {
      Bytes[I] = below(2) < Halves ? patternAt(Phase + I) : below(256);
      printf("%02x%s", Bytes[I], I + 1 < Size ? "" : "\n");
    }
    return Bytes;
  }

  __uint128_t writeValue(Model &To, int Offset, int Width) {
    To.write(Offset, data(Offset, Width).data(), Width);
    To.widen(Width);
    return To.value(Offset, Width);
  }

  /// Most keep their place in the word, or little would be left to report.
  Copy anyCopy(int ToSize, int FromSize) {
    int Size = 1 + below(MaxCopy);
    Copy C = {below(ToSize - Size - 3), below(FromSize - Size + 1), Size};
    if (below(4))
      C.To += (C.From - C.To) & 3;
    return C;
  }

  static void follow(const char *How, Buffer &To, const Buffer &From, Copy C) {
    printf("%s %c+%d from %c+%d, %d bytes\n", How, To.Name, C.To, From.Name,
           C.From, C.Size);
    To.Expected.copy(C.To, From.Expected, C.From, C.Size);
  }

  void operate() {
    switch (below(12)) {
    case 0:
      return applyAtomic();
    case 1:
      return fillBytes(/*InKernel=*/below(2));
    case 2:
      return upload();
    case 3:
    case 4:
      return copyRange(/*InKernel=*/below(2));
    case 5:
      return copyRows();
    case 6:
      return copyChunk();
    case 7:
      return stageThroughTile(/*IsShared=*/below(2), /*PlantsReads=*/false);
    default:
      return storeValue();
    }
  }

  void storeValue() {
    static void (*const Kernels[])(char *, __uint128_t) = {
        store<0>, store<1>, store<2>, store<3>, store<4>};
    Buffer &B = anyBuffer();
    int Log = below(B.MaxLog + 1), Offset = alignedOffset(BufferSize, 1 << Log);
    printf("store %c+%d ", B.Name, Offset);
    __uint128_t Value = writeValue(B.Expected, Offset, 1 << Log);
    Kernels[Log]<<<1, 1>>>(B.Device + Offset, Value);
  }

  void applyAtomic() {
    Buffer &B = wideBuffer();
    int Offset = alignedOffset(BufferSize, 4);
    bool Adds = B.Expected.judge(Offset, 4) == Verdict::Legal;
    printf("%s %c+%d ", Adds ? "add up to" : "exchange", B.Name, Offset);
    unsigned Old = Adds ? B.Expected.value(Offset, 4) : 0;
    unsigned New = writeValue(B.Expected, Offset, 4);
    (Adds ? add : exchange)<<<1, 1>>>(
        reinterpret_cast<unsigned *>(B.Device + Offset), New - Old);
  }

  void fillBytes(bool InKernel) {
    Buffer &B = InKernel ? wideBuffer() : anyBuffer();
    int Size = 1 + below(9), Offset = below(BufferSize - Size + 1);
    printf("%s %c+%d, %d bytes ", InKernel ? "memset" : "cudaMemset", B.Name,
           Offset, Size);
    std::vector<uint8_t> Bytes(Size, data(Offset, 1)[0]);
    B.Expected.write(Offset, Bytes.data(), Size);
    if (InKernel)
      setBytes<<<1, 1>>>(B.Device + Offset, Bytes[0], Size);
    else
      CUDA(cudaMemset(B.Device + Offset, Bytes[0], Size));
  }

  void upload() {
    Buffer &B = anyBuffer();
    int Size = 1 + below(MaxCopy), Offset = below(BufferSize - Size + 1);
    printf("upload %c+%d ", B.Name, Offset);
    std::vector<uint8_t> Bytes = data(Offset, Size);
    B.Expected.write(Offset, Bytes.data(), Size);
    CUDA(cudaMemcpy(B.Device + Offset, Bytes.data(), Size, cudaMemcpyDefault));
  }

  void copyRange(bool InKernel) {
    Buffer &To = InKernel ? wideBuffer() : anyBuffer(), &From = otherThan(To);
    Copy C = anyCopy(BufferSize, BufferSize);
    follow(InKernel ? "memcpy" : "cudaMemcpy", To, From, C);
    if (InKernel)
      copyBytes<<<1, 1>>>(To.Device + C.To, From.Device + C.From, C.Size);
    else
      CUDA(cudaMemcpy(To.Device + C.To, From.Device + C.From, C.Size,
                      cudaMemcpyDefault));
  }

  void copyRows() {
    constexpr int Rows = 3, MaxGap = 4,
                  Room = BufferSize - (Rows - 1) * (MaxCopy + MaxGap);
    Buffer &To = anyBuffer(), &From = otherThan(To);
    Copy C = anyCopy(Room, Room);
    int ToPitch = C.Size + below(MaxGap + 1);
    int FromPitch = below(2) ? ToPitch : C.Size + below(MaxGap + 1);
    for (int Row = 0; Row < Rows; ++Row)
      follow("cudaMemcpy2D", To, From,
             {C.To + Row * ToPitch, C.From + Row * FromPitch, C.Size});
    CUDA(cudaMemcpy2D(To.Device + C.To, ToPitch, From.Device + C.From,
                      FromPitch, C.Size, Rows, cudaMemcpyDefault));
  }

  void copyChunk() {
    static const struct {
      void (*Kernel)(char *, const char *);
      int Size, Alignment;
    } Kinds[] = {{copyStruct<3, 1>, 3, 1},
                 {copyStruct<6, 2>, 6, 2},
                 {copyStruct<12, 4>, 12, 4},
                 {copyStruct<8, 8>, 8, 8},
                 {copyStruct<16, 16>, 16, 16}};
    const auto &Kind = Kinds[below(std::size(Kinds))];
    Buffer &To = wideBuffer(), &From = otherThan(To);
    int Room = BufferSize - Kind.Size + Kind.Alignment;
    Copy C = {alignedOffset(Room, Kind.Alignment),
              alignedOffset(Room, Kind.Alignment), Kind.Size};
    follow("struct copy", To, From, C);
    Kind.Kernel<<<1, 1>>>(To.Device + C.To, From.Device + C.From);
  }

  void stageThroughTile(bool IsShared, bool PlantsReads) {
    const char *Space = IsShared ? "shared" : "local";
    Buffer &To = wideBuffer(), &From = otherThan(To);
    Buffer Tile = {Space[0], 4, nullptr, Model(TileSize, true)};
    Script S = {};
    for (Copy &In : S.In) {
      In = anyCopy(TileSize, BufferSize);
      follow("memcpy", Tile, From, In);
    }
    for (auto &Store : S.Stores) {
      Store.Log = below(Logs);
      Store.Offset = alignedOffset(TileSize, 1 << Store.Log);
      printf("store %c+%d ", Tile.Name, Store.Offset);
      Store.Value = writeValue(Tile.Expected, Store.Offset, 1 << Store.Log);
    }
    Reads Plan = plan(Tile.Expected, PlantsReads, Space);
    S.Out = anyCopy(BufferSize, TileSize);
    follow("memcpy", To, Tile, S.Out);
    (IsShared ? stage<true> : stage<false>)<<<1, 1>>>(S, To.Device, From.Device,
                                                      DevicePlan, DeviceValues);
    compare(Plan, Tile.Expected);
  }

  /// Uploads every legal read and, if asked, an unwritten one of each width.
  Reads plan(const Model &Of, bool PlantsReads, const char *Space) {
    Reads Plan = {};
    for (int Log = 0; Log < Logs; ++Log) {
      int Width = 1 << Log;
      std::vector<int> Touched, Pristine;
      for (int Offset = 0; Offset < Of.size(); Offset += Width) {
        Verdict V = Of.judge(Offset, Width);
        if (V == Verdict::Legal)
          Plan.List[Plan.Count++] = {Log, Offset};
        else if (V == Verdict::MustReport)
          (Of.isPristine(Offset, Width) ? Pristine : Touched).push_back(Offset);
      }
      const std::vector<int> &Choices = Touched.empty() ? Pristine : Touched;
      if (!PlantsReads || Choices.empty())
        continue;
      Read R = {++SitesUsed[Log] * Logs + Log, Choices[below(Choices.size())]};
      printf("expect site %d: %d bytes of %s memory at %d\n", R.Site, Width,
             Space, R.Offset);
      Plan.List[Plan.Count++] = R;
    }
    CUDA(cudaMemcpy(DevicePlan, &Plan, sizeof Plan, cudaMemcpyDefault));
    return Plan;
  }

  /// Shows that the model and the device have done the same things.
  void compare(const Reads &Plan, const Model &Of) {
    std::vector<uint64_t> Values(Plan.Count);
    CUDA(cudaGetLastError());
    CUDA(cudaMemcpy(Values.data(), DeviceValues, Plan.Count * sizeof(uint64_t),
                    cudaMemcpyDefault));
    int Legal = 0;
    for (int I = 0; I < Plan.Count; ++I) {
      auto [Site, Offset] = Plan.List[I];
      if (Site >= Logs)
        continue;
      require(Values[I] == digest(Of.value(Offset, 1 << Site)),
              "a legal read gives the model's value");
      ++Legal;
    }
    printf("legal reads: %d\n", Legal);
  }

  std::mt19937 Random;
  std::vector<Buffer> Buffers;
  int SitesUsed[Logs] = {};
  Reads *DevicePlan = nullptr;
  uint64_t *DeviceValues = nullptr;
};
} // namespace

int main(int Argc, char **Argv) {
  require(Argc == 2, "the argument is a seed");
  Run Test(strtoul(Argv[1], nullptr, 10));
  for (int Round = 0; Round < Rounds; ++Round)
    Test.round(Round);
  puts("finished");
}
