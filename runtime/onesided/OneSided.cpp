// Choosing, starting and ending the back ends.
#include "runtime/onesided/OneSided.h"

#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/onesided/BackEnds.h"

namespace penumbra::runtime {
namespace {

#ifdef PENUMBRA_HAS_SHMEM
constexpr bool hasShmem = true;
#else
constexpr bool hasShmem = false;
#endif

constexpr const char *notNeeded =
    "no file that was loaded when XMP started needs one-sided communication";

struct BackEnds {
  BackEndKind chosen = choiceSetting<BackEndKind>("XMP_ONESIDED", {{"auto", BackEndKind::Mpi},
                                                                   {"mpi", BackEndKind::Mpi},
                                                                   {"shmem", BackEndKind::Shmem}})
                           .value_or(BackEndKind::Mpi);
  BackEnd mpi{nullptr, notNeeded}, shmem{nullptr, notNeeded};

  BackEnd &of(BackEndKind kind) { return kind == BackEndKind::Mpi ? mpi : shmem; }
};

BackEnds &state() { return service<BackEnds>(); }

bool shmemStarted = false;

template <typename Word>
Word updateAs(Word *atom, const AtomicUpdate &update) {
  const auto operand = static_cast<Word>(update.operand);
  auto old = static_cast<Word>(update.expected);
  switch (update.operation) {
  case XMPRT_ATOMIC_LOAD:
    return __atomic_load_n(atom, __ATOMIC_SEQ_CST);
  case XMPRT_ATOMIC_SWAP:
    return __atomic_exchange_n(atom, operand, __ATOMIC_SEQ_CST);
  case XMPRT_ATOMIC_ADD:
    return __atomic_fetch_add(atom, operand, __ATOMIC_SEQ_CST);
  case XMPRT_ATOMIC_AND:
    return __atomic_fetch_and(atom, operand, __ATOMIC_SEQ_CST);
  case XMPRT_ATOMIC_OR:
    return __atomic_fetch_or(atom, operand, __ATOMIC_SEQ_CST);
  case XMPRT_ATOMIC_XOR:
    return __atomic_fetch_xor(atom, operand, __ATOMIC_SEQ_CST);
  case XMPRT_ATOMIC_COMPARE_SWAP:
    __atomic_compare_exchange_n(atom, &old, operand, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  }
  return old;
}

} // namespace

std::uint64_t updateWithProcessor(void *atom, const AtomicUpdate &update) {
  return update.bytes == sizeof(std::uint32_t)
             ? updateAs(static_cast<std::uint32_t *>(atom), update)
             : updateAs(static_cast<std::uint64_t *>(atom), update);
}

std::recursive_mutex &libraryMutex() {
  static auto *const mutex = new std::recursive_mutex;
  return *mutex;
}

void chooseBackEnd() { startService<BackEnds>(); }
BackEndKind chosenBackEnd() { return state().chosen; }

void startOneSided(BackEndKind kind, [[maybe_unused]] std::size_t blockBytes) {
  BackEnd &backEnd = state().of(kind);
  if (backEnd.layer)
    return;
  Communicator communicator = duplicateEntire();
  if (kind == BackEndKind::Mpi)
    backEnd = startMpiBackEnd(std::move(communicator));
  else if constexpr (hasShmem)
    backEnd = startShmemBackEnd(std::move(communicator), blockBytes);
  else
    backEnd.whyNot = "this runtime was built without OpenSHMEM";
  shmemStarted = shmemStarted || state().shmem.layer;
}

OneSided *oneSided(BackEndKind kind) { return state().of(kind).layer.get(); }
const std::string &whyNoOneSided(BackEndKind kind) { return state().of(kind).whyNot; }

bool shmemIsRunning() { return shmemStarted; }

void finalizeLibraries() {
  if constexpr (hasShmem)
    if (std::exchange(shmemStarted, false))
      finalizeShmem();
  int finalized = 0; // Open MPI's OpenSHMEM ends MPI too
  MPI_Finalized(&finalized);
  if (!finalized)
    MPI_Finalize();
}

} // namespace penumbra::runtime
