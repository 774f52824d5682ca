// Puts, gets, atomic operations and flags on the memory of other ranks, without their taking part.
//
// There are two back ends. Over MPI everything from memory/Storage.h can be reached: its slabs join
// one window, made at start-up over all ranks, when first exposed. Over OpenSHMEM only what was cut
// from the symmetric heap can. A rank may name itself.
// Nothing is collective unless it says so. Threads may call at once.
//
// Where the network has no RDMA, an operation completes only while its target is inside MPI, so
// every wait of the runtime must keep MPI progressing.
#pragma once

#include "runtime/base/Mpi.h"
#include "runtime/mapping/Region.h"
#include "runtime/memory/SharedBlock.h"
#include "xmprt/coarrays.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace penumbra::runtime {

/// A byte of some rank's storage. Offsets in bytes may be added to it.
using RemoteAddress = std::uint64_t;

/// A word that one rank signals and its owner reads.
using Flag = std::uint64_t;

/// Pieces of storage, compiled once to be moved between ranks many times. The addresses are the
/// starts of the two storages. Neither side's elements may be touched until a flush.
class RemoteCopy {
public:
  virtual ~RemoteCopy() = default;
  virtual void put(int rank, RemoteAddress target, const void *source) const = 0;
  virtual void get(void *target, int rank, RemoteAddress source) const = 0;
};

/// On 4 or 8 bytes.
struct AtomicUpdate {
  xmprt_atomic_operation operation;
  std::size_t bytes;
  std::uint64_t operand = 0, expected = 0;
};

/// Returns the old value. Right only if every party to the atom uses the processor.
std::uint64_t updateWithProcessor(void *atom, const AtomicUpdate &update);

class OneSided {
public:
  virtual ~OneSided() = default;

  /// Zeroed memory that can be exposed. Null on failure.
  virtual SharedBlock allocate(std::size_t bytes) = 0;
  /// From now on, allocateStorage gives such memory too, while there is any.
  virtual void placeArrays() {}

  /// How other ranks name `local`; nothing if it cannot be reached.
  virtual std::optional<RemoteAddress> expose(const void *local) = 0;
  /// Collective. How this rank names each rank's copy of some static data; empty on all ranks if
  /// one of them cannot expose it.
  virtual std::vector<RemoteAddress> exposeStatic(void *local, std::size_t bytes) = 0;
  /// Where loads and stores reach that byte, if the library has mapped it.
  virtual std::byte *mapped(int /*rank*/, RemoteAddress /*address*/) { return nullptr; }

  /// Both start a transfer of any size. Neither side's bytes may be touched until a flush.
  virtual void put(int rank, RemoteAddress target, const void *source, std::size_t bytes) = 0;
  virtual void get(void *target, int rank, RemoteAddress source, std::size_t bytes) = 0;

  /// No two pieces may share a target.
  virtual std::unique_ptr<RemoteCopy> compile(const Pieces &pieces, Index elementSize) = 0;

  /// Returns the old value, once the update is complete. It is atomic only against other such
  /// calls.
  virtual std::uint64_t update(int rank, RemoteAddress atom, const AtomicUpdate &update) = 0;

  /// Returns when the sources of the puts to `rank` may be touched.
  virtual void releaseSources(int rank) = 0;
  /// Completes this rank's operations on `rank`, at both ends.
  virtual void flush(int rank) = 0;
  virtual void flushAll() = 0;

  /// Stores `value` in a flag of `rank`, atomically and without a later call. It follows this
  /// thread's loads and stores, but may overtake puts that were not flushed.
  virtual void signal(int rank, RemoteAddress flag, Flag value) = 0;

  /// Lets operations of other ranks advance, and reconciles this rank's loads and stores with them.
  virtual void synchronize() = 0;
};

/// Held around each call of MPI or OpenSHMEM that threads may make at once.
std::recursive_mutex &libraryMutex();

enum class BackEndKind { Mpi, Shmem };

/// Before MPI_Init, if startOneSided may follow: picks MPI components that can make windows on any
/// network, and that OpenSHMEM can live with if it is asked for, unless the user has chosen.
void prepareOneSided();

/// Reads XMP_ONESIDED. The back ends that start later stop in this step's turn.
void chooseBackEnd();
BackEndKind chosenBackEnd();

/// Collective. All ranks succeed, or all fail and keep the reason. Harmless to repeat.
/// `blockBytes` is the largest block that will be asked of `allocate`, if that is a large one.
void startOneSided(BackEndKind kind = chosenBackEnd(), std::size_t blockBytes = 0);

/// Null if not started, or if this system cannot do it.
OneSided *oneSided(BackEndKind kind = chosenBackEnd());
const std::string &whyNoOneSided(BackEndKind kind = chosenBackEnd());

/// Once started, OpenSHMEM runs until the process ends, since storage lies in its heap.
bool shmemIsRunning();
/// MPI_Finalize, after the end of OpenSHMEM. Collective.
void finalizeLibraries();

} // namespace penumbra::runtime
