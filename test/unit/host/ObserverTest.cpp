// The events that an observer gets for each kind of call.

#include "runtime/host/core/Sanitizer.h"
#include "test/unit/host/FakeBackend.h"

#include "gmock/gmock.h"

namespace cudasan::test {

using testing::ElementsAre;
using testing::IsEmpty;

namespace {
struct Recorder final : Observer {
  explicit Recorder(const ObserverServices &Services)
      : Registry(Services.Registry) {}

  void onAllocate(const Allocation &A) override {
    Events.emplace_back(Registry.find(A.Begin) ? "allocate" : "unregistered");
  }
  void onLifetimeEnd(const Allocation &A, const CallRecord &,
                     const StreamInfo *) override {
    Events.emplace_back(Registry.find(A.Begin)->isFreed() ? "late" : "end");
  }
  void onFree(const Allocation &, const CallRecord &Call) override {
    Events.emplace_back(Call.Name);
  }
  void onCopy(const Transfer &, const CopyCall &Call) override {
    Events.emplace_back(Call.Name);
  }
  void afterModuleBind(Device &, KernelInfo &Info) override {
    Events.push_back("load " + Info.Symbol);
  }
  void afterLaunch(const LaunchEvent &L, cudaError_t Result) override {
    if (Result != cudaSuccess)
      Events.emplace_back("failure");
    else
      Events.push_back((L.Queue ? "launch " : "node ") + L.Info->Symbol);
  }
  bool followsStreams() const override { return FollowsStreams; }
  void onOrder(const OrderEvent &E) override {
    Events.emplace_back(E.What == OrderEvent::Record ? "record" : "order");
  }
  void onDeviceIdle(uint64_t) override { Events.emplace_back("idle"); }
  void onDeviceEnd(Device &, DeviceEnd Why) override {
    Events.emplace_back(Why == DeviceEnd::Reset ? "reset" : "device at exit");
  }
  void beforeExit() override { Events.emplace_back("before exit"); }
  void onExit() override { Events.emplace_back("exit"); }
  void onTerminate(const Report *, Device *) override {
    Events.emplace_back("terminate");
  }

  AllocationRegistry &Registry;
  bool FollowsStreams = false;
  std::vector<std::string> Events;
};

struct Observers : testing::Test {
  Observers() {
    Gpu.Serial = 1;
    CurrentGpu = &Gpu;
    S.addRegisteredObservers();
    for (const std::unique_ptr<Observer> &Each : S.Registered)
      if (auto *Found = dynamic_cast<Recorder *>(Each.get()))
        Own = Found;
  }

  std::vector<std::string> takeEvents() {
    return std::exchange(Own->Events, {});
  }
  void launch(void *Kernel, cudaStream_t Stream = cudaStreamLegacy,
              cudaError_t Result = cudaSuccess) {
    S.Kernels.launch({Kernel, {}, nullptr, Stream},
                     [Result](LaunchState) { return Result; });
  }

  FakeGpu Gpu;
  Sanitizer S{std::make_unique<FakeBackend>()};
  Recorder *Own = nullptr;

protected:
  void SetUp() override { ASSERT_NE(Own, nullptr); }
};
} // namespace

static const RegisterObserver<Recorder> RecorderRegistration;

TEST_F(Observers, HearOfMemoryWhileItCanBeRead) {
  S.Memory.add({Base, 8, 512, MemoryKind::Device, 0, {"allocate"}, {}});
  const Span Bytes = {reinterpret_cast<void *>(Base), 8};
  S.Copies.perform({Bytes, {}}, {"copy", cudaStreamLegacy, false}, Succeed);
  S.Copies.perform({Bytes, {}}, {"refused", cudaStreamLegacy, false},
                   [] { return cudaErrorInvalidValue; });
  S.Memory.deallocate(Base, MemoryKind::Device, "free", Succeed);
  EXPECT_THAT(takeEvents(),
              ElementsAre("allocate", "copy", "idle", "end", "free"));
}

TEST_F(Observers, HearOfEveryLaunchButOfEachKernelOnce) {
  launch(&CheckedKernel);
  EXPECT_THAT(takeEvents(), ElementsAre("load checked", "launch checked"));
  launch(&CheckedKernel, cudaStreamLegacy, cudaErrorInvalidConfiguration);
  EXPECT_THAT(takeEvents(), ElementsAre("failure"));
  launch(&CheckedKernel, /*Stream=*/nullptr);
  EXPECT_THAT(takeEvents(), ElementsAre("node checked"));
  launch(&PlainKernel);
  EXPECT_THAT(takeEvents(), ElementsAre("launch plain"));
}

TEST_F(Observers, HearOfOrderOnceOneOfThemAsks) {
  const char Event = 0;
  S.Sync.noteOrder(OrderEvent::Record, cudaStreamLegacy, &Event);
  EXPECT_THAT(takeEvents(), IsEmpty());
  Own->FollowsStreams = true;
  S.Sync.noteOrder(OrderEvent::Record, cudaStreamLegacy, &Event);
  EXPECT_THAT(takeEvents(), ElementsAre("record"));
}

TEST_F(Observers, HearOfEachDevicesEndAndThenOfTheExit) {
  launch(&CheckedKernel);
  takeEvents();
  S.Exit.resetDevice(Succeed);
  EXPECT_THAT(takeEvents(), ElementsAre("reset"));

  Gpu.Serial = 2;
  launch(&CheckedKernel);
  takeEvents();
  S.Exit.finishDevices();
  S.Exit.finishProcess();
  EXPECT_THAT(takeEvents(), ElementsAre("device at exit", "before exit", "exit",
                                        "terminate"));
}

} // namespace cudasan::test
