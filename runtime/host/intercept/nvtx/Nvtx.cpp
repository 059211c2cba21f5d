// NVTX's ranges and strings.

#include "runtime/host/intercept/nvtx/Nvtx.h"

#include "runtime/abi/Descriptors.h"
#include "runtime/host/support/NvtxRanges.h"

#include <codecvt>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <locale>
#include <mutex>
#include <set>

using namespace cudasan;

void nvtx::offerToListen() {
  Dl_info Runtime = {};
  std::error_code Ignored;
  if (dladdr(reinterpret_cast<void *>(&offerToListen), &Runtime))
    setenv("NVTX_INJECTION64_PATH",
           std::filesystem::absolute(Runtime.dli_fname, Ignored).c_str(),
           /*replace=*/0);
}

static std::string toText(const char *Text) {
  return Text ? std::string(Text, strnlen(Text, abi::MaxTextLength)) : "";
}

static std::string toText(const wchar_t *Text) {
  std::wstring_convert<std::codecvt_utf8<wchar_t>> Converter("?");
  return Text ? toText(Converter.to_bytes(Text).c_str()) : "";
}

std::string nvtx::textOf(uint32_t Type, const nvtxMessageValue_t &Message) {
  if (Type == NVTX_MESSAGE_TYPE_UNICODE)
    return toText(Message.unicode);
  // A registered string's handle is its text.
  return Type == NVTX_MESSAGE_TYPE_ASCII || Type == NVTX_MESSAGE_TYPE_REGISTERED
             ? toText(Message.ascii)
             : "";
}

// The handle of a domain, or of a registered string, is its interned text.
template <class Character> static const char *intern(const Character *Text) {
  static std::mutex Mutex;
  static auto *const Texts = new std::set<std::string>;
  const std::lock_guard Lock(Mutex);
  return Texts->insert(toText(Text)).first->c_str();
}

template <class Character>
static const char *registerString(nvtxDomainHandle_t, const Character *Text) {
  return intern(Text);
}

template <class Character> static int pushText(const Character *Text) {
  return enterRange(nullptr, toText(Text));
}

static int pushInDomain(nvtxDomainHandle_t Domain,
                        const nvtxEventAttributes_t *Event) {
  return enterRange(
      Domain, Event ? nvtx::textOf(Event->messageType, Event->message) : "");
}

static int pushEvent(const nvtxEventAttributes_t *Event) {
  return pushInDomain(nullptr, Event);
}

static int popRange() { return leaveRange(nullptr); }

extern "C" __attribute__((visibility("default"))) int
// NOLINTNEXTLINE(readability-identifier-naming): the name is NVTX's.
InitializeInjectionNvtx2(NvtxGetExportTableFunc_t GetTable) {
  const auto *Callbacks = static_cast<const NvtxExportTableCallbacks *>(
      GetTable(NVTX_ETID_CALLBACKS));
  const auto Set = [&](NvtxCallbackModule Module, unsigned Id, auto *Function) {
    NvtxFunctionTable Table = nullptr;
    unsigned Size = 0;
    if (Callbacks->GetModuleFunctionTable(Module, &Table, &Size) && Id < Size)
      *Table[Id] = reinterpret_cast<NvtxFunctionPointer>(Function);
  };
  if (!Callbacks)
    return 0;
  constexpr NvtxCallbackModule Core = NVTX_CB_MODULE_CORE,
                               Core2 = NVTX_CB_MODULE_CORE2;
  Set(Core, NVTX_CBID_CORE_RangePushA, pushText<char>);
  Set(Core, NVTX_CBID_CORE_RangePushW, pushText<wchar_t>);
  Set(Core, NVTX_CBID_CORE_RangePushEx, pushEvent);
  Set(Core, NVTX_CBID_CORE_RangePop, popRange);
  Set(Core2, NVTX_CBID_CORE2_DomainRangePushEx, pushInDomain);
  Set(Core2, NVTX_CBID_CORE2_DomainRangePop, leaveRange);
  Set(Core2, NVTX_CBID_CORE2_DomainRegisterStringA, registerString<char>);
  Set(Core2, NVTX_CBID_CORE2_DomainRegisterStringW, registerString<wchar_t>);
  Set(Core2, NVTX_CBID_CORE2_DomainCreateA, intern<char>);
  Set(Core2, NVTX_CBID_CORE2_DomainCreateW, intern<wchar_t>);
  return 1;
}
