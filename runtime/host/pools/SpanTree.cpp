#include "runtime/host/pools/SpanTree.h"

using namespace cudasan;
using Subtree = std::shared_ptr<SpanNode>;

const DescribedSpan *SpanNode::find(int64_t Address) const {
  const DescribedSpan *Found = nullptr;
  for (const SpanNode *N = this; N;) {
    const bool IsBehind = N->Span.OnDevice.From <= Address;
    Found = IsBehind ? &N->Span : Found;
    N = (IsBehind ? N->Above : N->Below).get();
  }
  return Found;
}

void SpanNode::forEach(FunctionRef<void(const DescribedSpan &)> Visit) const {
  if (Below)
    Below->forEach(Visit);
  Visit(Span);
  if (Above)
    Above->forEach(Visit);
}

static uint64_t priorityOf(const SpanNode &N) {
  uint64_t Hash = N.Span.OnDevice.From;
  for (const uint64_t Odd : {0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9})
    Hash = (Hash ^ Hash >> 31) * Odd;
  return Hash ^ Hash >> 29;
}

static Subtree makeNode(DescribedSpan Span) {
  Subtree N = std::make_shared<SpanNode>();
  N->Span = std::move(Span);
  return N;
}

// Only the tree refers to a node that the device lacks.
static void makeChangeable(Subtree &N) {
  if (!N->OnDevice.address())
    return;
  Subtree Copy = makeNode(N->Span);
  Copy->Below = N->Below;
  Copy->Above = N->Above;
  N = std::move(Copy);
}

// Returns the spans that start at or before Last, and leaves the rest in Tree.
static Subtree takeThrough(Subtree &Tree, int64_t Last) {
  Subtree Low, Rest = std::move(Tree);
  for (Subtree *LowEnd = &Low, *HighEnd = &Tree; Rest;) {
    makeChangeable(Rest);
    const bool IsLow = Rest->Span.OnDevice.From <= Last;
    Subtree *&End = IsLow ? LowEnd : HighEnd;
    *End = std::move(Rest);
    End = IsLow ? &(*End)->Above : &(*End)->Below;
    Rest = std::move(*End);
  }
  return Low;
}

static Subtree join(Subtree Low, Subtree High) {
  if (!Low || !High)
    return Low ? std::move(Low) : std::move(High);
  if (priorityOf(*Low) > priorityOf(*High)) {
    makeChangeable(Low);
    Low->Above = join(std::move(Low->Above), std::move(High));
    return Low;
  }
  makeChangeable(High);
  High->Below = join(std::move(Low), std::move(High->Below));
  return High;
}

void SpanTree::replace(uint64_t Begin, uint64_t End,
                       std::vector<DescribedSpan> New) {
  Subtree Low = takeThrough(Root, int64_t(Begin) - 1), Middle;
  takeThrough(Root, int64_t(End));
  for (DescribedSpan &Span : New)
    Middle = join(std::move(Middle), makeNode(std::move(Span)));
  Root = join(join(std::move(Low), std::move(Middle)), std::move(Root));
}

static const abi::RegionNode *storeNew(SpanNode *N, NodeStore &Store) {
  if (N && !N->OnDevice.address())
    Store.store({N->Span.OnDevice, storeNew(N->Below.get(), Store),
                 storeNew(N->Above.get(), Store)},
                N->OnDevice);
  return N ? N->OnDevice.address() : nullptr;
}

View SpanTree::publish(NodeStore &Store) {
  storeNew(Root.get(), Store);
  Store.flush();
  return Root;
}
