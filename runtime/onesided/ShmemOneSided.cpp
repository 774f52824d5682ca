// The one-sided interface on OpenSHMEM 1.4.
//
// Allocation in the symmetric heap is collective, and ours never is. So one pool is taken at
// start-up, and each rank cuts it up as it likes; a RemoteAddress is a place in that pool. The heap
// is sized here, before OpenSHMEM starts, and takes memory only where it is touched.
#include "runtime/base/Host.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/Settings.h"
#include "runtime/copy/Copy.h"
#include "runtime/onesided/BackEnds.h"
#include "runtime/onesided/Striding.h"

#include <shmem.h>
#include <sys/sysinfo.h>

#include <cstdlib>

namespace penumbra::runtime {
namespace {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;

PageRange pool;

/// No RemoteAddress is 0.
constexpr RemoteAddress poolStart = hugePageSize;

RemoteAddress addressOf(const void *symmetric) {
  return reinterpret_cast<std::uintptr_t>(symmetric) - reinterpret_cast<std::uintptr_t>(pool.base) +
         poolStart;
}

std::byte *symmetricAt(RemoteAddress address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte *>(address - poolStart +
                                       reinterpret_cast<std::uintptr_t>(pool.base));
}

using StridedCall = void (*)(void *, const void *, std::ptrdiff_t, std::ptrdiff_t, std::size_t,
                             int);

struct StridedCalls {
  Index bytes;
  StridedCall put, get;
};

constexpr StridedCalls stridedCalls[] = {{1, shmem_iput8, shmem_iget8},
                                         {2, shmem_iput16, shmem_iget16},
                                         {4, shmem_iput32, shmem_iget32},
                                         {8, shmem_iput64, shmem_iget64},
                                         {16, shmem_iput128, shmem_iget128}};

// Gets block, since Open MPI 4.1's shmem_quiet may return before a shmem_getmem_nbi has ended.

/// One piece as OpenSHMEM can move it: by strided calls along its longest loop if its runs are
/// single words, and otherwise by a call for each run.
class PieceCalls {
public:
  PieceCalls(const Piece &piece, Index elementSize)
      : elementSize(elementSize), runs(runsOf(piece)) {
    for (const StridedCalls &calls : stridedCalls)
      if (calls.bytes == elementSize && runs.length == 1 && (line = takeLongestLoop(runs.starts)))
        strided = &calls;
  }

  void put(int rank, std::byte *target, const std::byte *source) const {
    run(strided ? strided->put : nullptr, shmem_putmem, rank, target, source);
  }
  void get(int rank, std::byte *target, const std::byte *source) const {
    run(strided ? strided->get : nullptr, shmem_getmem, rank, target, source);
  }

private:
  void run(StridedCall alongLine, void (*contiguous)(void *, const void *, std::size_t, int),
           int rank, std::byte *target, const std::byte *source) const {
    forEachPair(runs.starts, [&](Index from, Index to) {
      if (alongLine)
        alongLine(target + to * elementSize, source + from * elementSize, line->target.stride,
                  line->source.stride, line->source.count, rank);
      else
        contiguous(target + to * elementSize, source + from * elementSize,
                   runs.length * elementSize, rank);
    });
  }

  Index elementSize;
  Runs runs;
  std::optional<Line> line;
  const StridedCalls *strided = nullptr;
};

class ShmemCopy final : public RemoteCopy {
public:
  ShmemCopy(OneSided &layer, const Pieces &pieces, Index elementSize)
      : layer(layer), local(Copy::between(pieces, ElementOperation::assign(elementSize))) {
    for (const Piece &piece : pieces)
      calls.emplace_back(piece, elementSize);
  }

  void put(int rank, RemoteAddress target, const void *source) const override {
    if (std::byte *mapped = layer.mapped(rank, target))
      return local.run(mapped, source);
    const std::lock_guard lock(libraryMutex());
    for (const PieceCalls &piece : calls)
      piece.put(rank, symmetricAt(target), static_cast<const std::byte *>(source));
  }

  void get(void *target, int rank, RemoteAddress source) const override {
    if (const std::byte *mapped = layer.mapped(rank, source))
      return local.run(target, mapped);
    const std::lock_guard lock(libraryMutex());
    for (const PieceCalls &piece : calls)
      piece.get(rank, static_cast<std::byte *>(target), symmetricAt(source));
  }

private:
  OneSided &layer;
  Copy local;
  std::vector<PieceCalls> calls;
};

/// Any update, by a compare-and-swap of the 8 bytes around the atom.
std::uint64_t updateByRetrying(int rank, std::byte *atom, const AtomicUpdate &update) {
  const std::size_t within = reinterpret_cast<std::uintptr_t>(atom) % sizeof(unsigned long);
  auto *word = reinterpret_cast<unsigned long *>(atom - within);
  for (unsigned long before = shmem_ulong_atomic_fetch(word, rank);;) {
    unsigned long after = before;
    const std::uint64_t old =
        updateWithProcessor(reinterpret_cast<std::byte *>(&after) + within, update);
    const unsigned long found =
        after == before ? before : shmem_ulong_atomic_compare_swap(word, before, after, rank);
    if (std::exchange(before, found) == found)
      return old;
  }
}

// In Open MPI 4.1 the 4-byte compare-and-swap overruns its stack, and the bitwise operations give
// wrong results on the calling rank itself.
std::uint64_t updateAt(int rank, std::byte *atom, const AtomicUpdate &update) {
  auto *narrow = update.bytes == sizeof(unsigned) ? reinterpret_cast<unsigned *>(atom) : nullptr;
  auto *wide = reinterpret_cast<unsigned long *>(atom);
  const auto narrowOperand = static_cast<unsigned>(update.operand);
  switch (update.operation) {
  case XMPRT_ATOMIC_LOAD:
    return narrow ? shmem_uint_atomic_fetch(narrow, rank) : shmem_ulong_atomic_fetch(wide, rank);
  case XMPRT_ATOMIC_SWAP:
    return narrow ? shmem_uint_atomic_swap(narrow, narrowOperand, rank)
                  : shmem_ulong_atomic_swap(wide, update.operand, rank);
  case XMPRT_ATOMIC_ADD:
    return narrow ? shmem_uint_atomic_fetch_add(narrow, narrowOperand, rank)
                  : shmem_ulong_atomic_fetch_add(wide, update.operand, rank);
  case XMPRT_ATOMIC_COMPARE_SWAP:
    return narrow ? updateByRetrying(rank, atom, update)
                  : shmem_ulong_atomic_compare_swap(wide, update.expected, update.operand, rank);
  default:
    return updateByRetrying(rank, atom, update);
  }
}

class ShmemOneSided final : public OneSided {
public:
  explicit ShmemOneSided(Communicator communicator)
      : communicator(std::move(communicator)), pools(shmem_n_pes()) {
    for (std::size_t rank = 0; rank < pools.size(); ++rank)
      if (isOnThisHost(static_cast<int>(rank)))
        pools[rank] = static_cast<std::byte *>(shmem_ptr(pool.base, static_cast<int>(rank)));
  }
  ShmemOneSided(const ShmemOneSided &) = delete;
  ShmemOneSided &operator=(const ShmemOneSided &) = delete;

  ~ShmemOneSided() override {
    shmem_barrier_all();
    keepArraysSymmetric(false);
  }

  SharedBlock allocate(std::size_t bytes) override { return allocateSymmetricBlock(bytes); }
  void placeArrays() override { keepArraysSymmetric(true); }

  std::optional<RemoteAddress> expose(const void *local) override {
    return isInPool(addressOf(local)) ? std::optional(addressOf(local)) : std::nullopt;
  }

  // The static data of the executable is symmetric as it stands, and a library's is not.
  std::vector<RemoteAddress> exposeStatic(void *local, std::size_t bytes) override {
    const auto *first = static_cast<const std::byte *>(local);
    const int next = (shmem_my_pe() + 1) % shmem_n_pes();
    if (!holdsOnAll(communicator, shmem_addr_accessible(first, next) &&
                                      shmem_addr_accessible(first + bytes - 1, next)))
      return {};
    return std::vector<RemoteAddress>(pools.size(), addressOf(local));
  }

  std::byte *mapped(int rank, RemoteAddress address) override {
    return pools[rank] && isInPool(address) ? pools[rank] + (address - poolStart) : nullptr;
  }

  void put(int rank, RemoteAddress target, const void *source, std::size_t bytes) override {
    const std::lock_guard lock(mutex);
    shmem_putmem(symmetricAt(target), source, bytes, rank);
  }

  void get(void *target, int rank, RemoteAddress source, std::size_t bytes) override {
    const std::lock_guard lock(mutex);
    shmem_getmem(target, symmetricAt(source), bytes, rank);
  }

  std::unique_ptr<RemoteCopy> compile(const Pieces &pieces, Index elementSize) override {
    return std::make_unique<ShmemCopy>(*this, pieces, elementSize);
  }

  std::uint64_t update(int rank, RemoteAddress atom, const AtomicUpdate &update) override {
    const std::lock_guard lock(mutex);
    return updateAt(rank, symmetricAt(atom), update);
  }

  void releaseSources(int /*rank*/) override {} // every put here returns only then
  void flush(int /*rank*/) override { flushAll(); }

  void flushAll() override {
    const std::lock_guard lock(mutex);
    shmem_quiet();
  }

  void signal(int rank, RemoteAddress flag, Flag value) override {
    if (std::byte *word = mapped(rank, flag))
      return __atomic_store_n(reinterpret_cast<Flag *>(word), value, __ATOMIC_RELEASE);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    // A fetching operation is complete on return, so no later signal overtakes it.
    update(rank, flag, {XMPRT_ATOMIC_SWAP, sizeof value, value});
  }

  void synchronize() override { __atomic_thread_fence(__ATOMIC_ACQ_REL); }

private:
  static bool isInPool(RemoteAddress address) { return address - poolStart < pool.bytes; }

  Communicator communicator;
  std::vector<std::byte *> pools; // of the ranks that shmem_ptr reaches
  std::recursive_mutex &mutex = libraryMutex();
};

std::uint64_t floorPowerOfTwo(std::uint64_t bytes) {
  return std::uint64_t{1} << (63 - __builtin_clzll(bytes));
}
std::uint64_t ceilPowerOfTwo(std::uint64_t bytes) { return floorPowerOfTwo(2 * bytes - 1); }

/// `gmove in` and `out` reach only arrays that are in the pool. Halos can do without.
std::uint64_t wantedPoolBytes(MPI_Comm communicator, std::size_t blockBytes) {
  struct sysinfo machine{};
  sysinfo(&machine);
  const std::uint64_t memory = std::uint64_t{machine.totalram} * machine.mem_unit;
  std::uint64_t forArrays =
      std::min({ceilPowerOfTwo(memory / hostRanks().size()), floorPowerOfTwo(memory),
                floorPowerOfTwo(sharingBudget(hostRanks().size()))});
  if ((programNeeds() & XMPRT_NEEDS_REMOTE) == 0)
    forArrays = (programNeeds() & (XMPRT_NEEDS_HALOS | XMPRT_NEEDS_SERIAL)) != 0
                    ? std::min(forArrays, 1024 * mebibyte)
                    : 0;
  auto agreed =
      static_cast<std::int64_t>(std::max(forArrays, ceilPowerOfTwo(blockBytes + 16 * mebibyte)));
  MPI_Allreduce(MPI_IN_PLACE, &agreed, 1, MPI_INT64_T, MPI_MIN, communicator);
  return agreed;
}

void sizeHeap(std::uint64_t poolBytes) {
  const auto names = {"SHMEM_SYMMETRIC_SIZE", "SHMEM_SYMMETRIC_HEAP_SIZE", "SMA_SYMMETRIC_SIZE"};
  if (std::any_of(names.begin(), names.end(), [](const char *name) { return textSetting(name); }))
    return;
  // The rest is for alignment, and for a program that calls OpenSHMEM itself.
  const std::string size = std::to_string(poolBytes + 64 * mebibyte);
  for (const char *name : names)
    setenv(name, size.c_str(), /*replace=*/1);
}

void startLibrary(std::uint64_t poolBytes) {
  sizeHeap(poolBytes);
  int provided = 0;
  if (shmem_init_thread(SHMEM_THREAD_SERIALIZED, &provided) != 0)
    fail(nullptr, "shmem_init_thread failed");
  if (provided < SHMEM_THREAD_SERIALIZED)
    fail(nullptr, "this OpenSHMEM cannot be called by threads in turn; use XMP_ONESIDED=mpi");
  for (pool.bytes = poolBytes; pool.bytes >= hugePageSize; pool.bytes /= 2)
    if ((pool.base = static_cast<std::byte *>(shmem_align(hugePageSize, pool.bytes))))
      return adoptSymmetricPool(pool);
  fail(nullptr, "OpenSHMEM's symmetric heap is too small; leave its size unset");
}

std::string obstacleFor(MPI_Comm communicator) {
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(communicator, MPI_COMM_WORLD, &relation);
  if (relation != MPI_CONGRUENT)
    return "OpenSHMEM spans the whole job, and XMP was started on another communicator";
  if (!holdsOnAll(communicator, !memoryHooksClashWithShmem()))
    return "MPI was started with memory hooks that OpenSHMEM cannot live with; set "
           "OMPI_MCA_memory=^patcher";
  return {};
}

} // namespace

BackEnd startShmemBackEnd(Communicator communicator, std::size_t blockBytes) {
  if (std::string obstacle = obstacleFor(communicator); !obstacle.empty())
    return {nullptr, std::move(obstacle)};
  if (!pool.base)
    startLibrary(wantedPoolBytes(communicator, blockBytes));
  return {std::make_unique<ShmemOneSided>(std::move(communicator)), {}};
}

void finalizeShmem() { shmem_finalize(); }

} // namespace penumbra::runtime
