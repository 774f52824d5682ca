// Choosing, starting and ending the back ends.
#include "runtime/onesided/OneSided.h"

#include "runtime/core/Environment.h"
#include "runtime/onesided/BackEnds.h"

#include <cstdlib>
#include <cstring>

namespace penumbra::runtime {
namespace {

#ifdef PENUMBRA_HAS_SHMEM
constexpr bool hasShmem = true;
#else
constexpr bool hasShmem = false;
#endif

constexpr const char *notNeeded =
    "no file that was loaded when XMP started needs one-sided communication";

struct State {
  Transport chosen = Transport::Mpi;
  BackEnd mpi{nullptr, notNeeded}, shmem{nullptr, notNeeded};

  BackEnd &of(Transport transport) { return transport == Transport::Mpi ? mpi : shmem; }
};

// Never destroyed: the runtime may stop from an exit handler.
State &state() {
  static auto *const instance = new State;
  return *instance;
}

bool shmemStarted = false;

/// For use before MPI has started, when a mistake in a setting cannot be reported yet.
[[maybe_unused]] bool mentions(const char *variable, const char *word) {
  return strcasestr(textSetting(variable).value_or("").c_str(), word) != nullptr;
}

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

std::vector<std::uint64_t> gatherFromAll(MPI_Comm world, std::uint64_t own) {
  int size = 0;
  MPI_Comm_size(world, &size);
  std::vector<std::uint64_t> all(size);
  MPI_Allgather(&own, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, world);
  return all;
}

bool holdsOnAll(MPI_Comm world, bool holds) {
  int all = holds ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, world);
  return all != 0;
}

void prepareOneSided() {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
  // Debian bars pt2pt, the only component that makes windows over TCP. Allowed, it still has the
  // lowest priority, so it serves only where no other does. Within a host the preferred one crashes
  // in MPI_Compare_and_swap, which coarrays need there only if told to shun loads and stores.
  setenv("OMPI_MCA_osc", mentions("XMP_COARRAY_ACCESS", "library") ? "^ucx,rdma" : "^ucx",
         /*replace=*/0);
  // These memory hooks and those of OpenSHMEM's UCX crash the process as it ends.
  for (const char *variable : {"XMP_ONESIDED", "XMP_REFLECT_METHOD", "XMP_REFLECT_OPTIONS"})
    if (mentions(variable, "shmem"))
      setenv("OMPI_MCA_memory", "^patcher", /*replace=*/0);
#endif
}

void chooseTransport(MPI_Comm world) {
  Transport &chosen = state().chosen;
  chosen = choiceSetting<Transport>(
               "XMP_ONESIDED",
               {{"auto", Transport::Mpi}, {"mpi", Transport::Mpi}, {"shmem", Transport::Shmem}})
               .value_or(Transport::Mpi);
  MPI_Bcast(&chosen, sizeof chosen, MPI_BYTE, 0, world);
}

Transport chosenTransport() { return state().chosen; }

void startOneSided(MPI_Comm world, Transport transport, [[maybe_unused]] std::size_t blockBytes) {
  BackEnd &backEnd = state().of(transport);
  if (backEnd.layer)
    return;
  Communicator communicator;
  MPI_Comm_dup(world, communicator.out());
  if (transport == Transport::Mpi)
    backEnd = startMpiBackEnd(std::move(communicator));
  else if constexpr (hasShmem)
    backEnd = startShmemBackEnd(std::move(communicator), blockBytes);
  else
    backEnd.whyNot = "this runtime was built without OpenSHMEM";
  shmemStarted = shmemStarted || state().shmem.layer;
}

void stopOneSided() { state() = State(); }
OneSided *oneSided(Transport transport) { return state().of(transport).layer.get(); }
const std::string &whyNoOneSided(Transport transport) { return state().of(transport).whyNot; }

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
