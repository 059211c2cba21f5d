#include "runtime/host/support/Interpose.h"

#include "runtime/host/support/FunctionRef.h"

#include <algorithm>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unordered_map>

using namespace cudasan;

namespace {
// A loaded binary.
class Image {
public:
  explicit Image(const dl_phdr_info &Info)
      : Base(Info.dlpi_addr),
        Segments(Info.dlpi_phdr, Info.dlpi_phdr + Info.dlpi_phnum) {}

  bool holds(const void *Address) const { return find(PT_LOAD, Address); }

  // Calls Write while the page of Address is writable.
  bool change(void *Address, FunctionRef<void()> Write) const {
    const ElfW(Word) Flags = find(PT_LOAD, Address)->p_flags;
    const uintptr_t PageSize = getpagesize();
    const uintptr_t Page = uintptr_t(Address) & -PageSize;
    // The loader protects only whole pages after it has relocated them.
    const ElfW(Phdr) *Relocated = find(PT_GNU_RELRO, Address);
    const bool IsSealed =
        Relocated &&
        Page + PageSize <= Base + Relocated->p_vaddr + Relocated->p_memsz;
    if ((Flags & PF_W) && !IsSealed) {
      Write();
      return true;
    }
    const int Usual = PROT_READ | (Flags & PF_X ? PROT_EXEC : 0);
    auto *Start = reinterpret_cast<void *>(Page);
    if (mprotect(Start, PageSize, Usual | PROT_WRITE) != 0)
      return false;
    Write();
    return mprotect(Start, PageSize, Usual) == 0;
  }

  // Gives Visit each symbol that the binary exports, with its name.
  void forEachSymbol(FunctionRef<void(const char *, ElfW(Sym) &)> Visit) const {
    auto *Symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const char *Names = table<char>(DT_STRTAB);
    for (uint32_t I = 0, Count = countSymbols(); I < Count; ++I)
      if (Symbols[I].st_shndx != SHN_UNDEF)
        Visit(Names + Symbols[I].st_name, Symbols[I]);
  }

  // Gives Visit each word that the loader fills with the address of a symbol.
  void forEachBoundWord(FunctionRef<void(void **)> Visit) const {
    for (const auto &[Start, Size] :
         {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
      const auto *Rows = table<ElfW(Rela)>(Start);
      for (size_t I = 0, Count = value(Size) / sizeof *Rows; I < Count; ++I)
        if (const auto Type = ELF64_R_TYPE(Rows[I].r_info);
            Rows[I].r_offset % sizeof(void *) == 0 &&
            (Type == R_X86_64_JUMP_SLOT || Type == R_X86_64_GLOB_DAT ||
             Type == R_X86_64_64))
          Visit(reinterpret_cast<void **>(Base + Rows[I].r_offset));
    }
  }

  // Gives Visit each word of the variables that start as zero.
  void forEachVariableWord(FunctionRef<void(void **)> Visit) const {
    constexpr uintptr_t Word = sizeof(void *);
    for (const ElfW(Phdr) &Each : Segments)
      if (const uintptr_t Begin = Base + Each.p_vaddr;
          Each.p_type == PT_LOAD && (Each.p_flags & PF_W))
        for (uintptr_t At = (Begin + Each.p_filesz + Word - 1) & -Word;
             At + Word <= Begin + Each.p_memsz; At += Word)
          Visit(reinterpret_cast<void **>(At));
  }

  uintptr_t Base;

private:
  const ElfW(Phdr) * find(ElfW(Word) Type, const void *Address) const {
    for (const ElfW(Phdr) &Each : Segments)
      if (Each.p_type == Type &&
          uintptr_t(Address) - Base - Each.p_vaddr < Each.p_memsz)
        return &Each;
    return nullptr;
  }

  // Zero if the dynamic section has no such entry.
  uintptr_t value(ElfW(Sxword) Tag) const {
    for (const ElfW(Phdr) &Each : Segments)
      if (Each.p_type == PT_DYNAMIC)
        for (const auto *Entry =
                 reinterpret_cast<const ElfW(Dyn) *>(Base + Each.p_vaddr);
             Entry->d_tag != DT_NULL; ++Entry)
          if (Entry->d_tag == Tag)
            return Entry->d_un.d_val;
    return 0;
  }

  // The loader relocates these entries only where the section is writable.
  template <class T> T *table(ElfW(Sxword) Tag) const {
    const uintptr_t Address = value(Tag);
    return reinterpret_cast<T *>(Address && Address < Base ? Base + Address
                                                           : Address);
  }

  // Only the hash tables say how many there are.
  uint32_t countSymbols() const {
    if (const uint32_t *Hash = table<uint32_t>(DT_HASH))
      return Hash[1];
    const uint32_t *Header = table<uint32_t>(DT_GNU_HASH);
    const uint32_t BucketCount = Header[0], FirstHashed = Header[1];
    const uint32_t *Buckets = Header + 4 + size_t(2) * Header[2];
    const uint32_t *Chains = Buckets + BucketCount;
    uint32_t Last = *std::max_element(Buckets, Chains);
    if (Last < FirstHashed)
      return FirstHashed;
    while (!(Chains[Last - FirstHashed] & 1))
      ++Last;
    return Last + 1;
  }

  std::vector<ElfW(Phdr)> Segments;
};
} // namespace

// No binary can be unloaded while Visit runs, which must not call the loader.
static void forEachImage(FunctionRef<void(const Image &)> Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Visitor) {
        (*static_cast<decltype(Visit) *>(Visitor))(Image(*Info));
        return 0;
      },
      &Visit);
}

static bool storePointer(const Image &In, void **Place, void *Value) {
  return In.change(Place,
                   [=] { __atomic_store_n(Place, Value, __ATOMIC_RELEASE); });
}

bool cudasan::overwritePointer(void **Place, void *Value) {
  bool IsDone = false;
  forEachImage([&](const Image &Each) {
    IsDone |= Each.holds(Place) && storePointer(Each, Place, Value);
  });
  return IsDone;
}

// The symbol may be an indirect function's, and the wrapper is not one.
static bool redirectSymbol(const Image &In, ElfW(Sym) & Symbol, void *Wrapper) {
  const unsigned char Info =
      ELF64_ST_INFO(ELF64_ST_BIND(Symbol.st_info), STT_FUNC);
  return In.change(&Symbol.st_value,
                   [&] { Symbol.st_value = uintptr_t(Wrapper) - In.Base; }) &&
         (Symbol.st_info == Info ||
          In.change(&Symbol.st_info, [&] { Symbol.st_info = Info; }));
}

// Another binary's variables have guard zones if it has AddressSanitizer, and
// other threads may be writing them.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] static void *
peek(void **Place) {
  return *static_cast<void *volatile *>(Place);
}

bool cudasan::interpose(void *Library,
                        const std::vector<Redirection> &Redirections,
                        Spread Reach) {
  link_map *Map = nullptr;
  if (dlinfo(Library, RTLD_DI_LINKMAP, &Map) != 0)
    return false;
  std::unordered_map<std::string_view, void *> ByName;
  std::unordered_map<void *, void *> ByAddress;
  uintptr_t Lowest = UINTPTR_MAX, Highest = 0;
  for (const Redirection &Each : Redirections)
    if (void *Real = dlsym(Library, Each.Symbol.c_str())) {
      *Each.Real = Real;
      ByName[Each.Symbol] = ByAddress[Real] = Each.Wrapper;
      Lowest = std::min(Lowest, uintptr_t(Real));
      Highest = std::max(Highest, uintptr_t(Real));
    }

  bool IsWhole = true;
  forEachImage([&](const Image &Each) {
    if (Each.holds(Map->l_ld))
      Each.forEachSymbol([&](const char *Name, ElfW(Sym) & Symbol) {
        if (const auto Found = ByName.find(Name); Found != ByName.end())
          IsWhole &= redirectSymbol(Each, Symbol, Found->second);
      });
  });
  // The library calls its own functions, and the wrappers' binary the real
  // ones.
  forEachImage([&](const Image &Each) {
    if (Each.holds(Map->l_ld) || Each.holds(Redirections.front().Wrapper))
      return;
    const auto Replace = [&](void **Place) {
      void *const Value = peek(Place);
      if (uintptr_t(Value) < Lowest || uintptr_t(Value) > Highest)
        return;
      if (const auto Found = ByAddress.find(Value); Found != ByAddress.end())
        IsWhole &= storePointer(Each, Place, Found->second);
    };
    Each.forEachBoundWord(Replace);
    if (Reach == Spread::ByCallers)
      Each.forEachVariableWord(Replace);
  });
  return IsWhole;
}
