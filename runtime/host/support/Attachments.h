// Lets a feature keep its own state in an object of a lower layer, which then
// needs to know nothing of the feature. The object holds at most one attachment
// of each type, until it is destroyed.
//
// Finding an attachment takes no lock. Callers of attach must exclude each
// other.

#ifndef CUDASAN_HOST_SUPPORT_ATTACHMENTS_H
#define CUDASAN_HOST_SUPPORT_ATTACHMENTS_H

#include <array>
#include <atomic>
#include <memory>

namespace cudasan {

// Base has a virtual destructor, and every attachment derives from it.
template <class Base> class Attachments {
public:
  Attachments() = default;
  Attachments(const Attachments &) = delete;
  ~Attachments() {
    forEach([](Base &Each) { delete &Each; });
  }

  // Null if no T has been attached.
  template <class T> T *find() const {
    return static_cast<T *>(Slots.at(slotOf<T>()).load());
  }

  // There must be no T yet.
  template <class T> T &attach(std::unique_ptr<T> Value) {
    Slots.at(slotOf<T>()) = Value.get();
    return *Value.release();
  }

  template <class Visitor> void forEach(Visitor Visit) const {
    for (size_t I = 0, Count = UsedSlots; I < Count; ++I)
      if (Base *Each = Slots.at(I))
        Visit(*Each);
  }

private:
  static constexpr size_t MaxTypes = 16;

  template <class T> static size_t slotOf() {
    static const size_t Slot = UsedSlots++;
    return Slot;
  }

  static inline std::atomic<size_t> UsedSlots = 0;
  std::array<std::atomic<Base *>, MaxTypes> Slots = {};
};

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_ATTACHMENTS_H
