// Reference counting for descriptors, which generated code holds by plain pointer. One thread at a
// time runs XMP directives, so the counts are not atomic.
#pragma once

#include <utility>

namespace penumbra::runtime {

/// A new object has one user: the variable that declares it.
struct Counted {
  int users = 1;
};

template <typename T>
void dropUser(T *object) {
  if (object && --object->users == 0)
    delete object;
}

/// Keeps a descriptor alive for one that is built on it.
template <typename T>
class Retained {
public:
  Retained() = default;
  explicit Retained(T &used) : object(&used) { ++used.users; }
  Retained(Retained &&other) noexcept : object(std::exchange(other.object, nullptr)) {}
  Retained &operator=(Retained &&other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Retained() { dropUser(object); }

  T *get() const { return object; }
  T *operator->() const { return object; }
  T &operator*() const { return *object; }
  explicit operator bool() const { return object != nullptr; }

private:
  T *object = nullptr;
};

} // namespace penumbra::runtime
