// Starting and ending the runtime, and the state that its parts keep in between.
//
// XMP may start again after it has ended, so no part keeps plain static state. It declares
//
//   Module<Tuner> tuner;                    // made on first use
//   Module<Windows> windows(Made::AtStart); // made on all nodes at once
//
// at namespace scope and uses `tuner->...`. States are destroyed in the reverse of the order in
// which their constructors finished, so one that another's constructor uses outlives it. That
// happens on all nodes together, with no operation pending and MPI still running. Only a state made
// at start may be collective in its constructor and destructor. A job that fails destroys nothing.
#pragma once

#include <mpi.h>

namespace penumbra::runtime {

/// Starts MPI, with at least that thread level, unless the program has. Returns the level provided.
int startMpi(int *argc, char ***argv, int threadLevel);

/// Makes `communicator` the entire node set and runs the file-scope directives. Collective.
void start(MPI_Comm communicator);

/// Why this node is ending XMP. It decides what happens if the others are not.
struct Departure {
  enum class Cause { Finalize, ReturnFromMain, Exit };
  Cause cause = Cause::Finalize;
  int status = 0;
};

/// Completes what is pending and destroys all state; MPI stays usable, and MPI_Finalize does this
/// too. Collective. Node numbers, descriptors and arrays stay valid. Does nothing unless running.
void stop(Departure departure = {});

bool isRunning();

/// The XMPRT_NEEDS_* of every translated file known at start, on any node.
unsigned programNeeds();

enum class Made { OnFirstUse, AtStart };

class ModuleBase {
public:
  ModuleBase(const ModuleBase &) = delete;
  ModuleBase &operator=(const ModuleBase &) = delete;

  bool exists() const { return state != nullptr; }

protected:
  ModuleBase(Made when, void *(*create)(), void (*destroy)(void *)) noexcept;
  ~ModuleBase() = default;
  void *get() { return state ? state : make(); }

private:
  friend class ModuleList;
  void *make();

  void *state = nullptr;
  void *(*create)();
  void (*destroy)(void *);
  ModuleBase *nextAtStart = nullptr;
};

template <typename State>
class Module : public ModuleBase {
public:
  explicit Module(Made when = Made::OnFirstUse) noexcept
      : ModuleBase(
            when, []() -> void * { return new State; },
            [](void *state) { delete static_cast<State *>(state); }) {}

  State &operator*() { return *static_cast<State *>(get()); }
  State *operator->() { return &**this; }
};

} // namespace penumbra::runtime
