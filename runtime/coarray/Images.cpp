#include "runtime/coarray/Images.h"

#include "runtime/arrays/Descriptors.h"
#include "runtime/base/Control.h"
#include "runtime/base/Host.h"
#include "runtime/base/Settings.h"
#include "runtime/memory/AddressSpace.h"
#include "runtime/transport/Messaging.h"

#include <sched.h>

namespace penumbra::runtime {
namespace {

/// The coarrays lie in it, so it outlives XMP, until a later start has moved them again.
SharedBlock &blockOfCoarrays = *new SharedBlock;

struct Settings {
  bool mapsNeighbours = true;
  LazyAccess::Settings access;
};

Settings readSettings() {
  Settings settings;
  settings.mapsNeighbours =
      choiceSetting<bool>("XMP_COARRAY_ACCESS", {{"auto", true}, {"library", false}})
          .value_or(true);
  settings.access.striding = choiceSetting<std::optional<Striding>>("XMP_COARRAY_STRIDING",
                                                                    {{"auto", std::nullopt},
                                                                     {"runs", Striding::Runs},
                                                                     {"strided", Striding::Strided},
                                                                     {"packed", Striding::Packed}})
                                 .value_or(std::nullopt);
  settings.access.eagerPuts =
      choiceSetting<bool>("XMP_COARRAY_PUTS", {{"lazy", false}, {"eager", true}}).value_or(false);
  return settings;
}

Index inPages(Index bytes) {
  const auto page = static_cast<Index>(pageSize());
  return ceilDiv(bytes, page) * page;
}

std::byte *firstPageOf(const Storage &block) {
  return block.data + -reinterpret_cast<std::uintptr_t>(block.data) % pageSize();
}

void requireEqualLayouts() {
  std::size_t own = 0;
  for (const xmprt_coarray *coarray : registeredCoarrays())
    own = hashCombine(hashCombine(own, coarray->offset), coarray->bytes);
  std::uint64_t first = own;
  MPI_Bcast(&first, 1, MPI_UINT64_T, 0, world().communicator);
  if (first != own)
    fail(nullptr, "this image's coarrays differ from those of image 0; all must run one program");
}

/// How often an image that spins lets MPI and the other ranks have a turn.
unsigned pollsPerTurn() { return ranksOutnumberCores() ? 16 : 4096; }

/// A wait for anybody is hopeless only once all the others have left.
int otherRankIfAllHaveLeft() {
  for (int rank = 0; rank < world().size; ++rank)
    if (rank != world().rank && !hasLeft(rank))
      return unknownRank;
  return (world().rank + 1) % world().size;
}

} // namespace

Images::Images() : blocks(world().size), hasStopped(world().size) {
  const Settings settings = readSettings();
  const Index controlBytes = inPages(control::syncs(world().size));
  const std::vector<PageRun> runs = layOutCoarrays(controlBytes);
  const Index bytes = runs.empty() ? controlBytes : runs.back().offset + runs.back().bytes;
  requireEqualLayouts();
  if (chosenBackEnd() == BackEndKind::Shmem)
    startLayer(bytes);

  if (world().size > 1 && share(runs, bytes)) {
    if (settings.mapsNeighbours)
      mapNeighbours();
    if (!holdsOnAll(world().communicator, std::count(blocks.begin(), blocks.end(), nullptr) == 0))
      exposeBlock();
  } else {
    exposeInPlace(runs, controlBytes);
  }
  if (layer)
    access.emplace(*layer, settings.access);

  for (xmprt_coarray *coarray : registeredCoarrays()) {
    coarray->is_plain = !coarray->is_constant;
    coarray->on = nullptr;
  }
  xmprt_images = {0, 0, world().size, world().rank, blocks.data()};
}

Images::~Images() { xmprt_images.count = 0; }

OneSided &Images::startLayer(Index blockBytes) {
  startOneSided(chosenBackEnd(), blockBytes);
  if (!oneSided())
    fail(nullptr, "coarrays cannot work here: {}", whyNoOneSided());
  return *oneSided();
}

bool Images::share(const std::vector<PageRun> &runs, Index bytes) {
  bytes += static_cast<Index>(pageSize());
  const bool canMove = std::all_of(runs.begin(), runs.end(), canReplace);
  SharedBlock block;
  if (canMove && chosenBackEnd() == BackEndKind::Shmem)
    block = oneSided()->allocate(bytes);
  else if (canMove && static_cast<std::size_t>(bytes) <= sharingBudget(hostRanks().size()))
    block = allocateSharedBlock(bytes);
  if (!holdsOnAll(world().communicator, block && canMapTwice(firstPageOf(*block))))
    return false;
  own = firstPageOf(*block);
  for (const PageRun &run : runs) {
    moveIntoBlock(run, own);
    noteSecondMapping(*block, {run.first, static_cast<std::size_t>(run.bytes)});
  }
  blockOfCoarrays = std::move(block);
  return true;
}

void Images::mapNeighbours() {
  const bool overShmem = chosenBackEnd() == BackEndKind::Shmem;
  const std::vector<std::uint64_t> places = gatherFromAll(
      world().communicator, overShmem ? *oneSided()->expose(own) : sharedOffsetOf(own));
  for (const int rank : hostRanks())
    blocks[rank] = reinterpret_cast<char *>(rank == world().rank ? own
                                            : overShmem ? oneSided()->mapped(rank, places[rank])
                                                        : peerAddress(rank, places[rank]));
}

void Images::exposeBlock() {
  layer = &startLayer();
  const std::optional<RemoteAddress> address = layer->expose(own);
  if (!address)
    fail(nullptr, "cannot make the coarrays remotely accessible");
  spans.push_back({0, gatherFromAll(world().communicator, *address)});
}

// One image has nobody to share with. Several come here if they lack shared memory or addresses, or
// if their memory cannot be mapped twice, as with OpenSHMEM over TCP alone.
void Images::exposeInPlace(const std::vector<PageRun> &runs, Index controlBytes) {
  const bool isAlone = world().size == 1;
  controlOnly = isAlone ? allocatePrivateBlock(controlBytes) : startLayer().allocate(controlBytes);
  if (!controlOnly)
    fail(nullptr, "cannot allocate {} bytes for the synchronisation of images", controlBytes);
  own = controlOnly->data;
  if (isAlone)
    return;
  exposeBlock();
  for (const PageRun &run : runs) {
    spans.push_back({run.offset, layer->exposeStatic(run.first, run.bytes)});
    if (spans.back().starts.empty())
      fail(nullptr, "cannot make {} bytes of coarrays remotely accessible{}", run.bytes,
           chosenBackEnd() == BackEndKind::Shmem ? "; try XMP_ONESIDED=mpi" : "");
  }
}

Target Images::locate(const Site *site, const xmprt_coarray &coarray, Index image,
                      const volatile void *local) const {
  if (coarray.offset == XMPRT_NONE)
    fail(site, "the coarray '{}' was loaded after XMP had started", coarray.name);
  int rank = world().rank;
  if (image != XMPRT_OWN_IMAGE) {
    const NodeSet &set = coarray.on ? static_cast<Nodes *>(coarray.on)->set : executingSet();
    if (image < 0 || image >= set.size())
      fail(site, "image {} of '{}' does not exist; the images are 0 to {}{}", image, coarray.name,
           set.size() - 1, !coarray.on && set.size() < world().size ? " in this task" : "");
    rank = set[static_cast<int>(image)];
  }
  auto *here = static_cast<std::byte *>(const_cast<void *>(local));
  const Index offset =
      coarray.offset + (reinterpret_cast<Index>(local) - reinterpret_cast<Index>(coarray.local));
  if (rank == world().rank || coarray.is_constant)
    return {rank, offset, here};
  return {rank, offset,
          blocks[rank] ? reinterpret_cast<std::byte *>(blocks[rank]) + offset : nullptr};
}

RemoteAddress Images::addressOf(int rank, Index offset) const {
  const Span &span = *std::prev(std::partition_point(
      spans.begin(), spans.end(), [&](const Span &each) { return each.offset <= offset; }));
  return span.starts[rank] + (offset - span.offset);
}

std::uint64_t Images::update(const Site *site, const Target &atom, const AtomicUpdate &update) {
  return layer ? access->update(site, atom.rank, addressOf(atom.rank, atom.offset), update)
               : updateWithProcessor(atom.nearby, update);
}

void Images::signal(int rank, Index word, Flag value) {
  if (char *block = rank == world().rank ? reinterpret_cast<char *>(own) : blocks[rank])
    __atomic_store_n(reinterpret_cast<Flag *>(block + word), value, __ATOMIC_RELEASE);
  else
    layer->signal(rank, addressOf(rank, word), value);
}

void Images::fence() {
  if (layer) {
    access->complete();
    layer->synchronize();
  }
  xmprt_fence();
}

void Images::refresh() {
  acquireThroughMpi(); // a post is a message
  if (layer)
    layer->synchronize();
}

bool Images::await(const Site *site, int rank, bool mayHaveStopped,
                   const std::function<bool()> &done) {
  Waiter waiter(site);
  bool hadLeft = false, waitsForItself = false;
  while (!done()) {
    if (mayHaveStopped && hasStopped[rank])
      return false;
    const std::lock_guard lock(libraryMutex()); // other threads may be putting
    if (!waiter.pause())
      continue;
    if (std::exchange(waitsForItself, rank == world().rank || world().size == 1))
      fail(site, "this node waits for itself, and has not posted");
    waiter.check(mayHaveStopped        ? unknownRank
                 : rank == unknownRank ? otherRankIfAllHaveLeft()
                                       : rank);
    // Twice in a row, so that whatever the image sent before it left has arrived.
    if (mayHaveStopped && std::exchange(hadLeft, hasLeft(rank))) {
      hasStopped[rank] = true;
      warn(site, fmt::format("rank {} has ended; the status is XMP_STAT_STOPPED_IMAGE", rank));
    }
  }
  return true;
}

void Images::notePoll() {
  static thread_local unsigned pollsLeft = 0;
  const bool isTurn = pollsLeft-- == 0;
  if (isTurn)
    pollsLeft = pollsPerTurn();
  if (isTurn || layer)
    serveOthers(isTurn);
}

void Images::syncMemory() {
  fence();
  if (layer)
    return notePoll();
  serveOthers(/*yields=*/true);
  __atomic_store_n(&xmprt_images.plain_syncs, pollsPerTurn(), __ATOMIC_RELAXED);
}

void Images::serveOthers(bool yields) {
  const bool isMainThread = std::this_thread::get_id() == mainThread;
  // Without the layer, only this image's own messages can be waiting for MPI.
  if (layer || isMainThread) {
    const std::lock_guard lock(libraryMutex());
    int arrived = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world().communicator, &arrived, MPI_STATUS_IGNORE);
    if (isMainThread) // the image that is polled for may first need this one's part in an `async`
      progressPending();
  }
  if (yields)
    sched_yield();
}

void startImages() {
  startService<Images>();
  startPosts();
}

bool imagesStarted() { return findService<Images>() != nullptr; }

Images &images(const Site *site) {
  if (!imagesStarted()) {
    const AtSite at(site);
    if (!isRunning())
      detail::failNotRunning();
    fail(site, "no file that xmpcc translated, and that was loaded when XMP started, uses coarrays "
               "or their synchronisation");
  }
  return service<Images>();
}

void requireInside(const Site *site, const xmprt_coarray &coarray, const volatile void *local,
                   Index bytes) {
  const Index offset = reinterpret_cast<Index>(local) - reinterpret_cast<Index>(coarray.local);
  if (offset < 0 || offset > coarray.bytes - bytes)
    fail(site, "the reference is outside the coarray '{}': it is to bytes {} to {}, of {}",
         coarray.name, offset, offset + bytes - 1, coarray.bytes);
}

} // namespace penumbra::runtime

void xmprt_map_coarray(const xmprt_site *site, xmprt_coarray *coarray, xmprt_nodes *nodes) {
  using penumbra::runtime::Nodes;
  if (coarray->on && static_cast<Nodes *>(coarray->on)->set != static_cast<Nodes *>(nodes)->set)
    penumbra::runtime::fail(site,
                            "another file has put the coarray '{}' on '{}', which is other nodes",
                            coarray->name, coarray->on->object.name);
  coarray->on = nodes;
  coarray->is_plain = 0;
}
