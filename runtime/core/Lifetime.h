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

/// Starts MPI unless the program has. Runs the BeforeMpi hooks first. Returns MPI's thread level.
int startMpi(int *argc, char ***argv, int threadLevel);

/// Makes `communicator` the entire node set and runs the file-scope directives. Collective.
void start(MPI_Comm communicator);

/// Completes what is pending and destroys all state; MPI stays usable. Collective.
void stop();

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

/// `const BeforeMpi chooseComponents([] { ... });` at namespace scope runs just before MPI_Init,
/// whether the runtime or the program calls that. programNeeds() has this process's files by then.
class BeforeMpi {
public:
  explicit BeforeMpi(void (*hook)()) noexcept;
  static void runAll();

private:
  void (*hook)();
  const BeforeMpi *next;
};

} // namespace penumbra::runtime
