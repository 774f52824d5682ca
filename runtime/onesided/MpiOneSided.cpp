// The one-sided interface on MPI-3: one dynamic window, in one passive-target epoch that lasts the
// whole run. A rank reaches its own memory by plain copies, so a single rank needs no window.
#include "runtime/copy/Copy.h"
#include "runtime/core/Mpi.h"
#include "runtime/datatype/RegionType.h"
#include "runtime/memory/Storage.h"
#include "runtime/onesided/OneSided.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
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

class MpiOneSided final : public OneSided {
public:
  MpiOneSided(Communicator communicator, Window window)
      : communicator(std::move(communicator)), window(std::move(window)) {
    MPI_Comm_rank(this->communicator, &self);
    if (!this->window.empty()) {
      MPI_Win_set_errhandler(this->window, MPI_ERRORS_RETURN);
      checkMpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, this->window), "MPI_Win_lock_all");
    }
  }
  MpiOneSided(const MpiOneSided &) = delete;
  MpiOneSided &operator=(const MpiOneSided &) = delete;

  ~MpiOneSided() override {
    if (window.empty())
      return;
    MPI_Win_unlock_all(window);
    MPI_Barrier(communicator); // nobody accesses the slabs any more
    for (std::byte *slab : attached)
      MPI_Win_detach(window, slab);
  }

  std::optional<RemoteAddress> expose(const void *local) override {
    const Slab slab = pinSlabAround(local);
    if (!slab.base)
      return std::nullopt;
    const std::lock_guard lock(mutex);
    if (!window.empty() && std::count(attached.begin(), attached.end(), slab.base) == 0) {
      if (MPI_Win_attach(window, slab.base, static_cast<MPI_Aint>(slab.bytes)) != MPI_SUCCESS)
        return std::nullopt;
      attached.push_back(slab.base);
    }
    return addressOf(local);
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
  std::vector<std::byte *> attached;
  std::mutex mutex;
};

struct State {
  std::unique_ptr<OneSided> layer;
  std::string whyNot = "no file that was loaded when XMP started needs one-sided communication";
};

// Never destroyed: the runtime may stop from an exit handler.
State &state() {
  static auto *const instance = new State;
  return *instance;
}

/// Collective. Returns why there is no window, or nothing.
std::string createWindow(MPI_Comm communicator, Window &window) {
  MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
  MPI_Win created = MPI_WIN_NULL;
  const int code = MPI_Win_create_dynamic(MPI_INFO_NULL, communicator, &created);
  int failed = code == MPI_SUCCESS ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, communicator);
  if (failed != 0) // freeing is collective, so a window that only some ranks have is abandoned
    return fmt::format("MPI_Win_create_dynamic failed: {} (with Open MPI 4, set "
                       "OMPI_MCA_osc=sm,pt2pt)",
                       code == MPI_SUCCESS ? "on another rank" : mpiErrorText(code));
  window = Window(created);
  return {};
}

} // namespace

void prepareOneSided() {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
  // Debian bars pt2pt, the only component that makes windows over TCP. Allowed, it still has the
  // lowest priority, so it serves only where no other does.
  setenv("OMPI_MCA_osc", "^ucx", /*replace=*/0);
#endif
}

void startOneSided(MPI_Comm world) {
  if (state().layer)
    return;
  Communicator communicator;
  MPI_Comm_dup(world, communicator.out());
  int size = 0;
  MPI_Comm_size(communicator, &size);
  Window window;
  state().whyNot = size > 1 ? createWindow(communicator, window) : std::string();
  if (state().whyNot.empty())
    state().layer = std::make_unique<MpiOneSided>(std::move(communicator), std::move(window));
}

void stopOneSided() { state() = State(); }
OneSided *oneSided() { return state().layer.get(); }
const std::string &whyNoOneSided() { return state().whyNot; }

} // namespace penumbra::runtime
