// The one owner of the runtime's state.
//
// State is divided into services, such as the table of pending operations or the halo schedules.
// The Runtime destroys them in the reverse of the order in which they started, so a service may use
// any that started before it. startup/Lifetime.cpp lists that order; the open files come after
// those.
//
//   startService<Report>(file);    // on all nodes at once; its constructor may be collective
//   service<Report>().add(...);    // fails unless XMP is running
//   localService<Placements>();    // started on first use, so never collective
//
// Services stop on all nodes together, with no operation pending and MPI still running. A job that
// fails stops nothing. XMP may start again after it has ended, and then gets new services.
#pragma once

#include <optional>
#include <utility>
#include <vector>

namespace penumbra::runtime {

namespace detail {
/// Where the Runtime notes its service of this type, so that finding it is one load.
template <typename Service>
inline void *slotOf = nullptr;

[[noreturn]] void failNotRunning();
} // namespace detail

class Runtime {
public:
  /// Never destroyed, since XMP may end in an exit handler.
  static Runtime &instance();

  /// Notes what a translated file or a library needs: the XMPRT_NEEDS_* bits, and a function to
  /// call after each start, which may be null. If XMP is running, that is called at once.
  void registerFile(void (*declare)(), unsigned fileNeeds);
  void declareFiles() const;

  void adopt(void *&slot, void *service, void (*destroy)(void *));
  void stop(void *&slot);
  void stopAll();

  bool isRunning = false, isStopping = false;
  /// While services stop: the status with which the process is ending. Absent if it goes on.
  std::optional<int> exitStatus;
  /// Of every file that was registered at the start, on any node.
  unsigned needs = 0;
  /// Whether some file was translated without -fxmp-parallelize.
  bool hasXmpFiles = false;

private:
  struct Owned {
    void **slot;
    void (*destroy)(void *);
  };

  std::vector<Owned> services;
  std::vector<void (*)()> files;
};

inline bool isRunning() { return Runtime::instance().isRunning; }
inline unsigned programNeeds() { return Runtime::instance().needs; }

/// Null unless the service is running.
template <typename Service>
Service *findService() {
  return static_cast<Service *>(detail::slotOf<Service>);
}

template <typename Service>
Service &service() {
  if (!findService<Service>())
    detail::failNotRunning();
  return *findService<Service>();
}

template <typename Service, typename... Arguments>
Service &startService(Arguments &&...arguments) {
  if (!isRunning())
    detail::failNotRunning();
  auto *started = new Service(std::forward<Arguments>(arguments)...);
  Runtime::instance().adopt(detail::slotOf<Service>, started,
                            [](void *stopped) { delete static_cast<Service *>(stopped); });
  return *started;
}

template <typename Service>
Service &localService() {
  return findService<Service>() ? *findService<Service>() : startService<Service>();
}

/// Ahead of its turn. Does nothing unless the service is running.
template <typename Service>
void stopService() {
  Runtime::instance().stop(detail::slotOf<Service>);
}

} // namespace penumbra::runtime
