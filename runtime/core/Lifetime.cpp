#include "runtime/core/Lifetime.h"

#include "runtime/coarray/Images.h"
#include "runtime/core/Control.h"
#include "runtime/core/Progress.h"
#include "runtime/core/World.h"
#include "runtime/memory/Storage.h"
#include "runtime/onesided/Directory.h"
#include "runtime/onesided/OneSided.h"
#include "runtime/reflect/Reflect.h"
#include "runtime/report/Report.h"
#include "runtime/shared/Host.h"
#include "runtime/tiling/Chains.h"
#include "xmprt.h"

#include <algorithm>
#include <vector>

namespace penumbra::runtime {

class ModuleList {
public:
  static void makeThoseAtStart() {
    for (ModuleBase *module = firstAtStart; module; module = module->nextAtStart)
      module->get();
  }

  static void destroyAll() {
    while (!made().empty()) {
      ModuleBase *module = made().back();
      made().pop_back();
      module->destroy(module->state);
      module->state = nullptr;
    }
  }

private:
  friend class ModuleBase;

  static std::vector<ModuleBase *> &made() {
    static auto &modules = *new std::vector<ModuleBase *>;
    return modules;
  }

  /// Linked in the order of static initialization, which is the same in every process.
  static inline ModuleBase *firstAtStart = nullptr;
};

namespace {

using Declare = void (*)();

bool running = false;
bool stopping = false;
unsigned needs = 0;

std::vector<Declare> &files() {
  static auto &registered = *new std::vector<Declare>;
  return registered;
}

/// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, while MPI still works.
void stopWhenMpiEnds() {
  static int key = MPI_KEYVAL_INVALID;
  if (key != MPI_KEYVAL_INVALID)
    return;
  const auto onDelete = [](MPI_Comm, int, void *, void *) -> int {
    stop();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, onDelete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

void startParts(MPI_Comm communicator) {
  MPI_Allreduce(MPI_IN_PLACE, &needs, 1, MPI_UNSIGNED, MPI_BOR, communicator);
  if (needs & XMPRT_NEEDS_HALOS)
    shareStorageWithHost();
  chooseTransport(communicator);
  if (needs & XMPRT_NEEDS_IMAGES)
    startImages();
  if (needs & XMPRT_NEEDS_REMOTE) {
    startOneSided(communicator);
    startDirectory(communicator);
  }
  startReport(communicator);
  ModuleList::makeThoseAtStart();
  startHalos();
  startChains();
}

void stopParts() {
  stopChains();
  stopHalos();
  finishReport();
  ModuleList::destroyAll();
  stopDirectory();
  stopOneSided();
}

} // namespace

ModuleBase::ModuleBase(Made when, void *(*create)(), void (*destroy)(void *)) noexcept
    : create(create), destroy(destroy) {
  if (when == Made::AtStart)
    nextAtStart = std::exchange(ModuleList::firstAtStart, this);
}

void *ModuleBase::make() {
  if (!running)
    detail::failNotRunning();
  state = create();
  ModuleList::made().push_back(this);
  return state;
}

int startMpi(int *argc, char ***argv, int threadLevel) {
  int initialized = 0;
  int provided = MPI_THREAD_SINGLE;
  MPI_Initialized(&initialized);
  if (initialized) {
    MPI_Query_thread(&provided);
    return provided;
  }
  if (needs != 0)
    prepareOneSided();
  checkMpi(
      MPI_Init_thread(argc, argv, std::max<int>(threadLevel, MPI_THREAD_SERIALIZED), &provided),
      "MPI_Init_thread");
  return provided;
}

void start(MPI_Comm communicator) {
  startControl(communicator);
  running = true;
  startWorld(communicator);
  startProgress();
  startParts(world().communicator);
  stopWhenMpiEnds();
  for (const Declare declare : std::vector<Declare>(files()))
    declare();
}

void stop(Departure departure) {
  if (!running || stopping)
    return;
  stopping = true;
  meetForDeparture(departure);
  stopProgress();
  stopParts();
  stopWorld();
  running = stopping = false;
}

bool isRunning() { return running; }

unsigned programNeeds() { return needs; }

void detail::failNotRunning() {
  if (detail::world)
    fail(nullptr, "XMP has ended: this comes after xmp_finalize or MPI_Finalize");
  fail(nullptr, "XMP has not started: link the program with xmpcc, or call xmp_init first");
}

} // namespace penumbra::runtime

void xmprt_register_v1(void (*declare)(), unsigned needs) {
  namespace runtime = penumbra::runtime;
  runtime::needs |= needs;
  if (!declare)
    return;
  runtime::files().push_back(declare);
  if (runtime::running)
    declare();
}
