#include "runtime/host/direct/LinearSystem.h"

#include <algorithm>
#include <numeric>

using namespace cudasan::direct;

namespace {
using Wide = __int128_t;
} // namespace

static bool isSmall(Wide N) {
  constexpr Wide Limit = Wide(1) << 61;
  return -Limit < N && N < Limit;
}

int64_t cudasan::direct::divideDown(int64_t Dividend, int64_t PositiveDivisor) {
  if (!isSmall(Dividend))
    return Dividend < 0 ? -Unbounded : Unbounded;
  return Dividend / PositiveDivisor - (Dividend % PositiveDivisor < 0);
}

Form::Form(int64_t Constant)
    : Constant(isSmall(Constant) ? Constant : Unbounded) {}

int64_t Form::stride() const {
  int64_t Stride = 0;
  for (const Term &T : Terms)
    Stride = std::gcd(Stride, T.Factor);
  return Stride;
}

Form Form::dividedBy(int64_t Divisor) const {
  Form Result = *this;
  Result.Constant = divideDown(Constant, Divisor);
  for (Term &T : Result.Terms)
    T.Factor /= Divisor;
  return Result;
}

Form cudasan::direct::combine(const Form &X, int64_t XFactor, const Form &Y,
                              int64_t YFactor) {
  if (!X.isKnown() || !Y.isKnown() || !isSmall(XFactor) || !isSmall(YFactor))
    return Form::unknown();
  const Wide Constant = Wide(X.Constant) * XFactor + Wide(Y.Constant) * YFactor;
  if (!isSmall(Constant))
    return Form::unknown();
  Form Sum = int64_t(Constant);
  Sum.Terms.reserve(X.Terms.size() + Y.Terms.size());
  auto Left = X.Terms.begin(), Right = Y.Terms.begin();
  while (Left != X.Terms.end() || Right != Y.Terms.end()) {
    const uint32_t Next =
        std::min(Left == X.Terms.end() ? UINT32_MAX : Left->Variable,
                 Right == Y.Terms.end() ? UINT32_MAX : Right->Variable);
    Wide Factor = 0;
    if (Left != X.Terms.end() && Left->Variable == Next)
      Factor += Wide(Left++->Factor) * XFactor;
    if (Right != Y.Terms.end() && Right->Variable == Next)
      Factor += Wide(Right++->Factor) * YFactor;
    if (!isSmall(Factor))
      return Form::unknown();
    if (Factor != 0)
      Sum.Terms.push_back({Next, int64_t(Factor)});
  }
  return Sum;
}

static bool pullApart(const Form &X, const Form &Y) {
  return (X.Terms.back().Factor < 0) != (Y.Terms.back().Factor < 0);
}

// Adds a multiple of Fact to Scale times F, so that their newest variable goes.
static Form cancelNewest(const Form &F, const Form &Fact, int64_t &Scale) {
  const int64_t Own = std::abs(F.Terms.back().Factor);
  const int64_t Theirs = std::abs(Fact.Terms.back().Factor);
  const int64_t Common = std::gcd(Own, Theirs);
  Scale = Theirs / Common;
  return combine(F, Scale, Fact, Own / Common);
}

Form LinearSystem::addVariable(int64_t Lowest, int64_t Highest) {
  if (Lowest == Highest)
    return Lowest;
  Form Added;
  Added.Terms.push_back({uint32_t(Variables.size()), 1});
  Variables.push_back({Lowest, Highest, {}});
  return Added;
}

// The result is at least F.
Form LinearSystem::replaceNewestByLimit(const Form &F) const {
  const auto [Newest, Factor] = F.Terms.back();
  const Variable &V = Variables[Newest];
  const Wide Constant =
      F.Constant + Wide(Factor) * (Factor > 0 ? V.Highest : V.Lowest);
  if (!isSmall(Constant))
    return Form::unknown();
  Form Rest = int64_t(Constant);
  Rest.Terms.assign(F.Terms.begin(), F.Terms.end() - 1);
  return Rest;
}

int64_t LinearSystem::highestOfPrimitive(const Form &F) {
  int64_t Best = highest(replaceNewestByLimit(F));
  for (const Form &Fact : Variables[F.Terms.back().Variable].Facts)
    if (int64_t Scale = 0; pullApart(F, Fact)) {
      const int64_t Scaled = highest(cancelNewest(F, Fact, Scale));
      Best = std::min(Best, divideDown(Scaled, Scale));
    }
  return Best;
}

int64_t LinearSystem::highest(const Form &F) {
  if (F.Terms.empty())
    return F.Constant;
  if (!spend())
    return Unbounded;
  const int64_t Stride = F.stride();
  if (Stride == 1)
    return highestOfPrimitive(F);
  // Rounding in the smaller form is what makes the bound one of F's values.
  const Form Smaller = F.dividedBy(Stride);
  const int64_t Left = F.Constant - Smaller.Constant * Stride;
  return combine(highestOfPrimitive(Smaller), Stride, Left, 1).Constant;
}

bool LinearSystem::isAtMost(const Form &F, int64_t Limit) {
  if (!F.isKnown())
    return false;
  // Most questions need no facts.
  Wide Rough = F.Constant;
  for (const auto &[Index, Factor] : F.Terms) {
    const Variable &V = Variables[Index];
    if (isSmall(Rough))
      Rough += Wide(Factor) * (Factor > 0 ? V.Highest : V.Lowest);
  }
  if (isSmall(Rough) && Rough <= Limit)
    return true;
  const int64_t Highest = highest(F);
  return Highest != Unbounded && Highest <= Limit;
}

// Fact has a stride of 1.
void LinearSystem::record(const Form &Fact) {
  const auto [Newest, Factor] = Fact.Terms.back();
  Form Rest = Fact;
  Rest.Terms.pop_back();
  const int64_t Limit = divideDown(highest(Rest), std::abs(Factor));
  Variable &V = Variables[Newest];
  Changes.push_back({Newest, V.Lowest, V.Highest, V.Facts.size()});
  if (Factor > 0)
    V.Lowest = std::max(V.Lowest, -Limit);
  else
    V.Highest = std::min(V.Highest, Limit);
  if (!Rest.Terms.empty())
    V.Facts.push_back(Fact);
}

void LinearSystem::define(std::initializer_list<Form> Facts) {
  for (const Form &Fact : Facts)
    if (!Fact.Terms.empty())
      record(Fact.dividedBy(Fact.stride()));
}

bool LinearSystem::assume(const Form &F) {
  if (F.Terms.empty())
    return F.Constant >= 0;
  if (!spend() || isAtLeast(F, 0))
    return true;
  const Form Fact = F.dividedBy(F.stride());
  // Bounding a variable looks only at the facts in which it is the newest. So
  // what this fact implies for older variables is assumed separately.
  std::vector<Form> Implied = {replaceNewestByLimit(Fact)};
  for (const Form &Other : Variables[Fact.Terms.back().Variable].Facts)
    if (int64_t Scale = 0; pullApart(Fact, Other))
      Implied.push_back(cancelNewest(Fact, Other, Scale));
  for (const Form &Each : Implied)
    if (!assume(Each))
      return false;
  record(Fact);
  return true;
}

void LinearSystem::restore(Mark M) {
  for (; Changes.size() > M.Changes; Changes.pop_back()) {
    const Change &Last = Changes.back();
    Variable &V = Variables[Last.Variable];
    V.Lowest = Last.Lowest;
    V.Highest = Last.Highest;
    V.Facts.resize(Last.FactCount);
  }
  Variables.resize(M.Variables);
}
