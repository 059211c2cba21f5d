// The rows of NCCL.

#include "runtime/host/calls/Call.h"

using namespace cudasan;
using namespace cudasan::calls;

namespace {
// How many times the count a buffer holds, and on which ranks.
enum class Share : uint8_t { None, One, EachRank, OneAtRoot, EachRankAtRoot };
} // namespace

static void addBuffer(Call &C, std::string_view Name, abi::AccessType Type,
                      Share Holds) {
  // By ncclDataType_t.
  constexpr uint8_t Sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  const auto DataType = unsigned(C.integer("datatype"));
  void *const Communicator = C.pointer("comm");
  if (Holds == Share::None || DataType >= std::size(Sizes) || !Communicator)
    return;
  int Rank = 0, Ranks = 1;
  if ((Holds == Share::OneAtRoot || Holds == Share::EachRankAtRoot) &&
      !(C.ask("ncclCommUserRank", Communicator, &Rank) &&
        Rank == C.integer("root")))
    return;
  if ((Holds == Share::EachRank || Holds == Share::EachRankAtRoot) &&
      !C.ask("ncclCommCount", Communicator, &Ranks))
    return;
  // The count follows the buffers.
  const std::string_view Count =
      C.Row.Parameters[C.has("sendbuff") + C.has("recvbuff") + C.has("buff")];
  Operand New = {Name, C.word(Name), Type, Sizes[DataType],
                 multiplyAdd(C.word(Count), Ranks, 0)};
  New.Reasons[0] = {Count, int64_t(C.word(Count))};
  if (Ranks > 1)
    New.Reasons[1] = {"ranks", Ranks};
  C.add(New);
}

template <Share Sent, Share Received> static void exchange(Call &C) {
  addBuffer(C, "sendbuff", abi::AccessType::Read, Sent);
  addBuffer(C, C.has("buff") ? "buff" : "recvbuff", abi::AccessType::Write,
            Received);
}

Library calls::nccl() {
  using S = Share;
  // clang-format off
  return {/*InvalidValue=*/4, {"ncclCommCount", "ncclCommUserRank"}, {
    {"ncclAllReduce", "sendbuff recvbuff count datatype op comm stream", exchange<S::One, S::One>},
    {"ncclReduce", "sendbuff recvbuff count datatype op root comm stream", exchange<S::One, S::OneAtRoot>},
    {"ncclBroadcast", "sendbuff recvbuff count datatype root comm stream", exchange<S::OneAtRoot, S::One>},
    {"ncclBcast", "buff count datatype root comm stream", exchange<S::None, S::One>},
    {"ncclReduceScatter", "sendbuff recvbuff recvcount datatype op comm stream", exchange<S::EachRank, S::One>},
    {"ncclAllGather", "sendbuff recvbuff sendcount datatype comm stream", exchange<S::One, S::EachRank>},
    {"ncclAlltoAll", "sendbuff recvbuff count datatype comm stream", exchange<S::EachRank, S::EachRank>},
    {"ncclGather", "sendbuff recvbuff count datatype root comm stream", exchange<S::One, S::EachRankAtRoot>},
    {"ncclScatter", "sendbuff recvbuff count datatype root comm stream", exchange<S::EachRankAtRoot, S::One>},
    {"ncclSend", "sendbuff count datatype peer comm stream", exchange<S::One, S::None>},
    {"ncclRecv", "recvbuff count datatype peer comm stream", exchange<S::None, S::One>}}};
  // clang-format on
}
