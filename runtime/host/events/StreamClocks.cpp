#include "runtime/host/events/StreamClocks.h"

#include <algorithm>

using namespace cudasan;

// These limits bound the cost of a call. Past them, all work so far counts as
// finished.
constexpr size_t MaxStreams = 128, MaxEvents = 4096;

// A clock with this key has passed a kernel that may have waited for any work,
// even work that was enqueued after the kernel.
constexpr uint64_t EveryStream = UINT64_MAX;

static bool knows(const std::map<uint64_t, uint64_t> &Clock, StreamPoint P) {
  const auto Found = Clock.find(P.Stream);
  return (Found != Clock.end() && P.Tick <= Found->second) ||
         Clock.count(EveryStream);
}

void StreamClocks::join(Clock &Into, const Clock &From) const {
  for (const auto &[Id, Tick] : From)
    if (!isFinished({Id, Tick}))
      Into[Id] = std::max(Into[Id], Tick);
}

StreamPoint StreamClocks::enqueue(const StreamInfo &S) {
  if (Streams.size() > MaxStreams || Events.size() > MaxEvents)
    finishAll();
  Stream &Own = Streams[S.Id];
  Own.Info = S;
  if (S.IsBlocking)
    for (const auto &[Id, Other] : Streams)
      if (Other.Info.IsBlocking && Other.Info.IsLegacy != S.IsLegacy &&
          Other.Info.Context == S.Context)
        join(Own.Known, Other.Known);
  Own.Known[S.Id] = ++Now;
  return {S.Id, Now};
}

bool StreamClocks::isFinished(StreamPoint Work) const {
  return Work.Tick <= Floor || knows(Host, Work);
}

bool StreamClocks::precedes(StreamPoint Earlier, const StreamInfo &S) const {
  const auto Found = Streams.find(S.Id);
  return isFinished(Earlier) ||
         (Found != Streams.end() && knows(Found->second.Known, Earlier));
}

void StreamClocks::record(const void *Event, const StreamInfo &S) {
  enqueue(S);
  Events[Event] = Streams[S.Id].Known;
}

void StreamClocks::wait(const StreamInfo &S, const void *Event) {
  enqueue(S);
  if (const auto Found = Events.find(Event); Found != Events.end())
    join(Streams[S.Id].Known, Found->second);
}

void StreamClocks::poll(const StreamInfo &S) {
  enqueue(S);
  Streams[S.Id].Known[EveryStream] = Now;
}

void StreamClocks::finish(const Clock &Reached) {
  if (Reached.count(EveryStream))
    finishAll();
  else
    join(Host, Reached);
}

void StreamClocks::finish(const StreamInfo &S) {
  enqueue(S);
  finish(Streams[S.Id].Known);
}

void StreamClocks::finish(const void *Event) {
  if (const auto Found = Events.find(Event); Found != Events.end())
    finish(Found->second);
}

void StreamClocks::apply(const OrderEvent &E) {
  switch (E.What) {
  case OrderEvent::Enqueue:
    enqueue(*E.Stream);
    return;
  case OrderEvent::Record:
    return record(E.Event, *E.Stream);
  case OrderEvent::Wait:
    return wait(*E.Stream, E.Event);
  case OrderEvent::StreamDone:
    return finish(*E.Stream);
  case OrderEvent::EventDone:
    return finish(E.Event);
  }
}

void StreamClocks::finishAll() {
  Floor = Now;
  Host.clear();
  Streams.clear();
  Events.clear();
}
