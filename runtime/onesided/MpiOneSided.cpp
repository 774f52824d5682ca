// The one-sided interface on MPI-3: one dynamic window, in one passive-target epoch that lasts the
// whole run. A rank reaches its own memory by plain copies, so a single rank needs no window.
#include "runtime/base/Mpi.h"
#include "runtime/base/World.h"
#include "runtime/copy/Copy.h"
#include "runtime/memory/Storage.h"
#include "runtime/onesided/BackEnds.h"
#include "runtime/transport/Messaging.h"
#include "runtime/transport/RegionType.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <sched.h>
#include <set>
#include <vector>

namespace penumbra::runtime {
namespace {

constexpr std::size_t largestTransfer = std::size_t{1} << 30;

/// On every system that we run on, MPI's address of a byte is its virtual address.
RemoteAddress addressOf(const void *local) { return reinterpret_cast<std::uintptr_t>(local); }
void *pointerTo(RemoteAddress own) {
  return reinterpret_cast<void *>(own); // NOLINT(performance-no-int-to-ptr)
}
MPI_Aint displacement(RemoteAddress address) { return static_cast<MPI_Aint>(address); }

MPI_Op operatorFor(xmprt_atomic_operation operation) {
  switch (operation) {
  case XMPRT_ATOMIC_SWAP:
    return MPI_REPLACE;
  case XMPRT_ATOMIC_ADD:
    return MPI_SUM;
  case XMPRT_ATOMIC_AND:
    return MPI_BAND;
  case XMPRT_ATOMIC_OR:
    return MPI_BOR;
  case XMPRT_ATOMIC_XOR:
    return MPI_BXOR;
  default:
    return MPI_NO_OP;
  }
}

/// Within a host, Open MPI 4's `rdma` component crashes in a compare-and-swap of 8 bytes whose
/// target is the calling rank. It names its windows after itself.
bool crashesInCompareAndSwap([[maybe_unused]] MPI_Win window) {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Win_get_name(window, name.data(), &length);
  return world().hostCount == 1 && std::strncmp(name.data(), "rdma", 4) == 0;
#else
  return false;
#endif
}

/// In Open MPI 5.0, MPI_Fetch_and_op on 8 bytes may ignore the operand of a bitwise operation.
bool miscomputes([[maybe_unused]] xmprt_atomic_operation operation) {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
  return operation == XMPRT_ATOMIC_AND || operation == XMPRT_ATOMIC_OR ||
         operation == XMPRT_ATOMIC_XOR;
#else
  return false;
#endif
}

class MpiOneSided final : public OneSided, private SlabPinner {
public:
  MpiOneSided(Communicator communicator, Window window)
      : communicator(std::move(communicator)), window(std::move(window)) {
    MPI_Comm_rank(this->communicator, &self);
    if (!this->window.empty()) {
      MPI_Win_set_errhandler(this->window, MPI_ERRORS_RETURN);
      checkMpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, this->window), "MPI_Win_lock_all");
      if (crashesInCompareAndSwap(this->window))
        guards = exposeStatic(&guard, sizeof guard);
    }
  }
  MpiOneSided(const MpiOneSided &) = delete;
  MpiOneSided &operator=(const MpiOneSided &) = delete;

  ~MpiOneSided() override {
    unpinSlabs();
    if (window.empty())
      return;
    MPI_Win_unlock_all(window);
    MPI_Barrier(communicator); // nobody accesses the slabs any more
    for (std::byte *slab : attached)
      MPI_Win_detach(window, slab);
  }

  SharedBlock allocate(std::size_t bytes) override { return allocatePrivateBlock(bytes); }

  std::optional<RemoteAddress> expose(const void *local) override {
    const PageRange slab = pinSlabAround(local, *this);
    return slab.base && attach(slab) ? std::optional(addressOf(local)) : std::nullopt;
  }

  std::vector<RemoteAddress> exposeStatic(void *local, std::size_t bytes) override {
    if (!holdsOnAll(communicator, attach({static_cast<std::byte *>(local), bytes})))
      return {};
    return gatherFromAll(communicator, addressOf(local));
  }

  void put(int rank, RemoteAddress target, const void *source, std::size_t bytes) override {
    if (rank == self) {
      std::memmove(pointerTo(target), source, bytes);
      return;
    }
    for (std::size_t done = 0; done < bytes; done += largestTransfer) {
      const int count = static_cast<int>(std::min(largestTransfer, bytes - done));
      putTyped(rank, target + done, MPI_BYTE, static_cast<const char *>(source) + done, MPI_BYTE,
               count);
    }
  }

  void get(void *target, int rank, RemoteAddress source, std::size_t bytes) override {
    if (rank == self) {
      std::memmove(target, pointerTo(source), bytes);
      return;
    }
    for (std::size_t done = 0; done < bytes; done += largestTransfer) {
      const int count = static_cast<int>(std::min(largestTransfer, bytes - done));
      getTyped(static_cast<char *>(target) + done, MPI_BYTE, rank, source + done, MPI_BYTE, count);
    }
  }

  std::unique_ptr<RemoteCopy> compile(const Pieces &pieces, Index elementSize) override {
    const std::lock_guard lock(mutex);
    return std::make_unique<TypedCopy>(*this, pieces, elementSize);
  }

  std::uint64_t update(int rank, RemoteAddress atom, const AtomicUpdate &update) override {
    if (update.bytes == sizeof(std::uint32_t))
      return updateAs<std::uint32_t>(MPI_UINT32_T, rank, atom, update);
    if (miscomputes(update.operation))
      return updateByRetrying(rank, atom, update);
    return guards.empty() || update.operation == XMPRT_ATOMIC_LOAD
               ? updateAs<std::uint64_t>(MPI_UINT64_T, rank, atom, update)
               : updateUnderGuard(rank, atom, update);
  }

  void releaseSources(int rank) override {
    const std::lock_guard lock(mutex);
    if (rank != self)
      checkMpi(MPI_Win_flush_local(rank, window), "MPI_Win_flush_local");
  }

  void flush(int rank) override {
    const std::lock_guard lock(mutex);
    if (rank != self)
      checkMpi(MPI_Win_flush(rank, window), "MPI_Win_flush");
  }

  void flushAll() override {
    const std::lock_guard lock(mutex);
    if (!window.empty())
      checkMpi(MPI_Win_flush_all(window), "MPI_Win_flush_all");
  }

  void signal(int rank, RemoteAddress flag, Flag value) override {
    if (rank == self) {
      __atomic_store_n(static_cast<Flag *>(pointerTo(flag)), value, __ATOMIC_RELEASE);
      return;
    }
    releaseThroughMpi();
    const std::lock_guard lock(mutex);
    checkMpi(MPI_Accumulate(&value, 1, MPI_UINT64_T, rank, displacement(flag), 1, MPI_UINT64_T,
                            MPI_REPLACE, window),
             "MPI_Accumulate");
    // This sends it on its way. A full flush could stall on a target that has seen the flag and
    // gone back to computing.
    checkMpi(MPI_Win_flush_local(rank, window), "MPI_Win_flush_local");
  }

  void synchronize() override {
    const std::lock_guard lock(mutex);
    if (!window.empty())
      checkMpi(MPI_Win_sync(window), "MPI_Win_sync");
  }

private:
  class TypedCopy final : public RemoteCopy {
  public:
    TypedCopy(MpiOneSided &layer, const Pieces &pieces, Index elementSize)
        : layer(layer), local(Copy::between(pieces, ElementOperation::assign(elementSize))),
          sourceType(regionType(sourcesOf(pieces), elementSize)),
          targetType(regionType(targetsOf(pieces), elementSize)) {}

    void put(int rank, RemoteAddress target, const void *source) const override {
      if (rank == layer.self)
        local.run(pointerTo(target), source);
      else
        layer.putTyped(rank, target, targetType, source, sourceType, 1);
    }

    void get(void *target, int rank, RemoteAddress source) const override {
      if (rank == layer.self)
        local.run(target, pointerTo(source));
      else
        layer.getTyped(target, targetType, rank, source, sourceType, 1);
    }

  private:
    MpiOneSided &layer;
    Copy local;
    Datatype sourceType, targetType;
  };

  void letGoOf(PageRange slab) override {
    const std::lock_guard lock(mutex);
    if (attached.erase(slab.base) != 0)
      checkMpi(MPI_Win_detach(window, slab.base), "MPI_Win_detach");
  }

  bool attach(PageRange slab) {
    const std::lock_guard lock(mutex);
    if (window.empty() || attached.count(slab.base) != 0)
      return true;
    if (MPI_Win_attach(window, slab.base, static_cast<MPI_Aint>(slab.bytes)) != MPI_SUCCESS)
      return false;
    attached.insert(slab.base);
    return true;
  }

  template <typename Word>
  Word updateAs(MPI_Datatype type, int rank, RemoteAddress atom, const AtomicUpdate &update) {
    if (window.empty())
      return updateWithProcessor(pointerTo(atom), update);
    const Word operand = update.operand, expected = update.expected;
    Word old = 0;
    const std::lock_guard lock(mutex);
    if (update.operation == XMPRT_ATOMIC_COMPARE_SWAP)
      checkMpi(
          MPI_Compare_and_swap(&operand, &expected, &old, type, rank, displacement(atom), window),
          "MPI_Compare_and_swap");
    else
      checkMpi(MPI_Fetch_and_op(&operand, &old, type, rank, displacement(atom),
                                operatorFor(update.operation), window),
               "MPI_Fetch_and_op");
    // The old value may come back before the new one is stored, which a load on that host would
    // see.
    checkMpi(MPI_Win_flush(rank, window), "MPI_Win_flush");
    return old;
  }

  /// Any update of 8 bytes, by compare-and-swap.
  std::uint64_t updateByRetrying(int rank, RemoteAddress atom, const AtomicUpdate &update) {
    for (Flag guess = 0;;) {
      Flag updated = guess;
      updateWithProcessor(&updated, update);
      const Flag found = updateAs<Flag>(MPI_UINT64_T, rank, atom,
                                        {XMPRT_ATOMIC_COMPARE_SWAP, sizeof(Flag), updated, guess});
      if (std::exchange(guess, found) == found)
        return found;
    }
  }

  /// Does without MPI_Compare_and_swap, by holding a spin lock on all 8-byte atoms of `rank`.
  std::uint64_t updateUnderGuard(int rank, RemoteAddress atom, const AtomicUpdate &update) {
    const auto apply = [&](RemoteAddress word, xmprt_atomic_operation operation, Flag operand) {
      return updateAs<Flag>(MPI_UINT64_T, rank, word, {operation, sizeof(Flag), operand});
    };
    const std::lock_guard lock(mutex);
    while (apply(guards[rank], XMPRT_ATOMIC_SWAP, 1) != 0) {
      int arrived = 0; // the holder's calls may need this rank's MPI to progress
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &arrived, MPI_STATUS_IGNORE);
      sched_yield();
    }
    const bool compares = update.operation == XMPRT_ATOMIC_COMPARE_SWAP;
    const Flag old = apply(atom, compares ? XMPRT_ATOMIC_LOAD : update.operation, update.operand);
    if (compares && old == update.expected)
      apply(atom, XMPRT_ATOMIC_SWAP, update.operand);
    apply(guards[rank], XMPRT_ATOMIC_SWAP, 0);
    return old;
  }

  void putTyped(int rank, RemoteAddress target, MPI_Datatype targetType, const void *source,
                MPI_Datatype sourceType, int count) {
    const std::lock_guard lock(mutex);
    checkMpi(
        MPI_Put(source, count, sourceType, rank, displacement(target), count, targetType, window),
        "MPI_Put");
  }

  void getTyped(void *target, MPI_Datatype targetType, int rank, RemoteAddress source,
                MPI_Datatype sourceType, int count) {
    const std::lock_guard lock(mutex);
    checkMpi(
        MPI_Get(target, count, targetType, rank, displacement(source), count, sourceType, window),
        "MPI_Get");
  }

  Communicator communicator;
  Window window;
  int self = 0;
  std::set<std::byte *> attached;
  Flag guard = 0;
  std::vector<RemoteAddress> guards; // by rank; empty unless crashesInCompareAndSwap
  std::recursive_mutex &mutex = libraryMutex();
};

/// In the other model a rank may neither poll its flags nor store beside another rank's puts.
bool isUnified(MPI_Win window) {
  int *model = nullptr, found = 0;
  MPI_Win_get_attr(window, MPI_WIN_MODEL, static_cast<void *>(&model), &found);
  return found && *model == MPI_WIN_UNIFIED;
}

} // namespace

BackEnd startMpiBackEnd(Communicator communicator) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  MPI_Win created = MPI_WIN_NULL;
  if (size > 1) {
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
    const int code = MPI_Win_create_dynamic(MPI_INFO_NULL, communicator, &created);
    // Freeing is collective, so a window that only some ranks have is abandoned.
    if (!holdsOnAll(communicator, code == MPI_SUCCESS))
      return {nullptr, fmt::format("MPI_Win_create_dynamic failed: {} (with Open MPI 4, set "
                                   "OMPI_MCA_osc=sm,pt2pt)",
                                   code == MPI_SUCCESS ? "on another rank" : mpiErrorText(code))};
    if (!holdsOnAll(communicator, isUnified(created))) {
      MPI_Win_free(&created);
      return {nullptr, "this MPI's windows do not have the unified memory model"};
    }
  }
  return {std::make_unique<MpiOneSided>(std::move(communicator), Window(created)), {}};
}

} // namespace penumbra::runtime
