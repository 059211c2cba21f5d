// Random small kernels that synchronize, and vector clocks that judge them.
//
// The first lane of each warp is an actor. A program is made step by step, in
// an order in which it could run. Each flag and mbarrier is used once, so its
// verdict does not depend on timing.

#ifndef CUDASAN_TEST_E2E_INPUTS_SYNCPROGRAM_H
#define CUDASAN_TEST_E2E_INPUTS_SYNCPROGRAM_H

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <vector>

constexpr int Blocks = 3, Warps = 3, Actors = Blocks * Warps;
constexpr int Words = 6, MostSyncs = 12, MostSteps = 100;

struct Step {
  enum Kind : uint8_t {
    End,
    Read,
    Write,
    Add,
    Fence,
    Set,
    Wait,
    Barrier,
    NamedBarrier,
    Arrive,
    Depart
  };

  Kind What = End;
  int Actor = 0;
  // A word, a flag or a barrier.
  int Index = 0;
  bool IsShared = false;
  // The scope is the device, and not the block.
  bool IsWide = true;
  // It is a release or an acquire, and not relaxed.
  bool IsOrdered = false;

  int block() const { return Actor / Warps; }
};

enum class Rules : uint8_t {
  // What these leave unordered may be reported.
  Ptx,
  // With the order that docs/blind-spots.md says is assumed. What these leave
  // unordered must be reported.
  Generous,
  // As if each flag had its fences. It picks races that a fence would mend.
  Intended,
};

class Model {
public:
  explicit Model(Rules Follows) : Follows(Follows) {}

  void synchronize(const Step &S);
  // The actors meet at a barrier.
  void meet(const std::vector<int> &Members);
  bool races(const Step &S) const;
  void access(const Step &S) {
    Log.emplace_back(S, ++All[S.Actor].Known[S.Actor]);
  }

private:
  using Clock = std::array<int, Actors>;
  struct Actor {
    Clock Known;
    // Each is indexed by whether its scope is wide.
    Clock Fenced[2], Pending[2];
  };
  struct Flag {
    int Block;
    Clock Released[2];
  };

  static void join(Clock &To, const Clock &From) {
    for (int I = 0; I < Actors; ++I)
      To[I] = std::max(To[I], From[I]);
  }
  static void fence(Actor &A, bool IsWide) {
    for (int Scope = 0; Scope <= IsWide; ++Scope)
      join(A.Known, A.Pending[Scope]);
    for (int Scope = 0; Scope <= IsWide; ++Scope)
      A.Fenced[Scope] = A.Known;
  }
  void set(Actor &A, const Step &S);
  void wait(Actor &A, const Step &S);

  const Rules Follows;
  Actor All[Actors] = {};
  Flag Flags[MostSyncs] = {};
  std::vector<std::pair<Step, int>> Log;
};

inline void Model::set(Actor &A, const Step &S) {
  if (Follows == Rules::Intended || (Follows == Rules::Generous && S.IsOrdered))
    fence(A, true);
  Flag &F = Flags[S.Index] = {S.block(), {}};
  for (int Scope = 0; Scope <= S.IsWide; ++Scope) {
    F.Released[Scope] = S.IsOrdered ? A.Known : A.Fenced[Scope];
    for (int Other = 0; Follows != Rules::Ptx && Other < Actors; ++Other)
      if (Other != S.Actor)
        F.Released[Scope][Other] = A.Known[Other];
  }
}

inline void Model::wait(Actor &A, const Step &S) {
  const Flag &F = Flags[S.Index];
  const bool IsFar = F.Block != S.block();
  join(S.IsOrdered ? A.Known : A.Pending[IsFar], F.Released[IsFar]);
  if (Follows == Rules::Intended || (Follows == Rules::Generous && S.IsOrdered))
    fence(A, true);
}

inline void Model::synchronize(const Step &S) {
  Actor &A = All[S.Actor];
  const bool IsBarrier = S.What == Step::Arrive || S.What == Step::Depart;
  if (S.What == Step::Fence)
    fence(A, S.IsWide);
  else if (S.What == Step::Set)
    set(A, S);
  else if (S.What == Step::Wait)
    wait(A, S);
  else if (S.What == Step::Depart)
    join(A.Known, Flags[S.Index].Released[0]);
  if (IsBarrier && Follows != Rules::Ptx)
    fence(A, true);
  if (S.What == Step::Arrive)
    Flags[S.Index] = {S.block(), {A.Known}};
}

inline void Model::meet(const std::vector<int> &Members) {
  Clock Common = {};
  for (const int Member : Members) {
    if (Follows != Rules::Ptx)
      fence(All[Member], true);
    join(Common, All[Member].Known);
  }
  for (const int Member : Members) {
    All[Member].Known = Common;
    if (Follows != Rules::Ptx)
      fence(All[Member], true);
  }
}

inline bool Model::races(const Step &S) const {
  Clock Past = All[S.Actor].Known;
  // An atomic does not go through the cache, and needs no fence before it.
  for (const Clock &Seen : All[S.Actor].Pending)
    if (Follows != Rules::Ptx && S.What == Step::Add)
      join(Past, Seen);
  return std::any_of(Log.begin(), Log.end(), [&](const auto &Entry) {
    const Step &Earlier = Entry.first;
    const bool IsNear = Earlier.block() == S.block();
    const bool Commute =
        Earlier.What == S.What && S.What != Step::Write &&
        (S.What == Step::Read || IsNear || (S.IsWide && Earlier.IsWide));
    return Earlier.Index == S.Index && Earlier.IsShared == S.IsShared &&
           (IsNear || !S.IsShared) && !Commute &&
           Past[Earlier.Actor] < Entry.second;
  });
}

class Generator {
public:
  explicit Generator(int Seed) : Random(Seed) {}

  // If it EndsInRace, the last step makes the program's only one.
  std::vector<Step> generate(bool EndsInRace);

private:
  int below(int Limit) { return int(Random() % Limit); }
  int neighbourOf(int Actor) {
    return Actor / Warps * Warps + (Actor + 1 + below(Warps - 1)) % Warps;
  }
  void add(const Step &S) {
    Steps.push_back(S);
    for (Model &M : Models)
      S.What <= Step::Add ? M.access(S) : M.synchronize(S);
  }
  void maybeFence(int Actor) {
    if (below(4) != 0)
      add({Step::Fence, Actor, 0, false, below(4) != 0});
  }
  bool races(Rules Follows, const Step &S) const {
    return Models[int(Follows)].races(S);
  }
  void meet(Step::Kind What, const std::vector<int> &Members);
  int synchronize(int From, int Number);
  template <class Test> bool tryAccess(int Actor, Test IsWanted);

  std::mt19937 Random;
  std::vector<Step> Steps;
  Model Models[3] = {Model(Rules::Ptx), Model(Rules::Generous),
                     Model(Rules::Intended)};
  // The history keeps two readers of a word, and takes an atomic for a read.
  std::set<int> Readers[2][Words];
};

inline void Generator::meet(Step::Kind What, const std::vector<int> &Members) {
  // Each pair of warps has a barrier of its own.
  for (const int Member : Members)
    Steps.push_back({What, Member, Members[0] % Warps + Members[1] % Warps});
  for (Model &M : Models)
    M.meet(Members);
}

// Returns the actor to which From has handed over.
inline int Generator::synchronize(int From, int Number) {
  const int Near = neighbourOf(From), First = From / Warps * Warps;
  switch (below(8)) {
  case 0:
    meet(Step::Barrier, {First, First + 1, First + 2});
    return Near;
  case 1:
    meet(Step::NamedBarrier, {From, Near});
    return Near;
  case 2:
    add({Step::Arrive, From, Number});
    add({Step::Depart, Near, Number});
    return Near;
  default:
    const int To = below(2) ? Near : (From + 1 + below(Actors - 1)) % Actors;
    const bool IsNear = To / Warps == From / Warps;
    const bool IsShared = IsNear && below(2), IsWide = !IsNear || below(2);
    maybeFence(From);
    add({Step::Set, From, Number, IsShared, IsWide, below(5) == 0});
    add({Step::Wait, To, Number, IsShared, IsWide, below(5) == 0});
    maybeFence(To);
    return To;
  }
}

template <class Test> bool Generator::tryAccess(int Actor, Test IsWanted) {
  for (int Attempt = 0; Attempt < 20; ++Attempt) {
    const bool IsShared = below(3) == 0;
    const Step S = {Step::Kind(Step::Read + below(IsShared ? 2 : 3)), Actor,
                    below(Words), IsShared, below(3) != 0};
    std::set<int> &Of = Readers[IsShared][S.Index];
    const bool Reads = S.What != Step::Write;
    if ((Reads && Of.size() == 2 && !Of.count(Actor)) || !IsWanted(S))
      continue;
    if (Reads)
      Of.insert(Actor);
    add(S);
    return true;
  }
  return false;
}

inline std::vector<Step> Generator::generate(bool EndsInRace) {
  const auto IsLegal = [this](const Step &S) { return !races(Rules::Ptx, S); };
  const bool WantsFence = below(4) != 0;
  const int FirstRacy = below(MostSyncs / 2);
  int Actor = 0;
  for (int Number = 0; Number < MostSyncs; ++Number) {
    if (below(4) == 0)
      Actor = below(Actors);
    for (int Count = below(3) + 1; Count > 0; --Count)
      tryAccess(Actor, IsLegal);
    Actor = synchronize(Actor, Number);
    if (EndsInRace && Number >= FirstRacy &&
        tryAccess(Actor, [&](const Step &S) {
          return races(Rules::Generous, S) &&
                 !(WantsFence && races(Rules::Intended, S));
        }))
      return Steps;
  }
  return EndsInRace ? Generator(int(Random())).generate(true) : Steps;
}

#endif
