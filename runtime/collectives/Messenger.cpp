#include "runtime/collectives/Messenger.h"

#include "runtime/base/Host.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Mailbox.h"
#include "runtime/mapping/Index.h"

namespace penumbra::runtime {
namespace {

constexpr std::size_t largestMpiPiece = std::size_t{1} << 20U;
constexpr int collectiveBits = 2, labelBits = 15;

using LargestPiece = std::array<std::byte, largestMpiPiece>;

struct Routes {
  ~Routes() { MPI_Barrier(communicator); } // a peer may still be reading this rank's buffers

  Mailbox mailbox;
  Communicator communicator = duplicateEntire();
  /// Holds any piece from MPI, so that a wrong one is known by its label instead of overflowing.
  std::unique_ptr<LargestPiece> arriving{
      new LargestPiece}; // NOLINT(modernize-make-unique): left untouched
};

/// One direction of an exchange, a piece at a time. Even no bytes are one piece.
class Stream {
public:
  Stream(std::optional<Bytes> bytes, std::size_t pieceSize)
      : rest(bytes.value_or(Bytes())), pieceSize(pieceSize), open(bytes.has_value()) {}

  bool isOpen() const { return open; }
  std::size_t piecesDone() const { return done; }
  Bytes piece() const { return {rest.data, std::min(rest.size, pieceSize)}; }
  void advance() {
    const std::size_t size = piece().size;
    rest = {rest.data + size, rest.size - size};
    open = rest.size > 0;
    ++done;
  }

private:
  Bytes rest;
  std::size_t pieceSize, done = 0;
  bool open;
};

struct Exchange {
  const Site *site;
  int label, rank;
  Stream out, in;
  const Payload *reduction;

  void throughMailbox(Mailbox &mailbox, Mailbox::Peer &peer);
  void throughMpi(Routes &routes);

private:
  void absorb(const std::byte *arrived);
  void checkLabel(int theirs) const;
};

void Exchange::checkLabel(int theirs) const {
  if (theirs == label)
    return;
  static constexpr std::array<const char *, 4> names{"barrier", "bcast", "reduction", "collective"};
  const char *here = names[label % names.size()];
  const char *there = names[theirs % names.size()];
  if (here != there)
    fail(site, "this rank is in a {}, but rank {} is in a {}", here, rank, there);
  fail(site, "this rank and rank {} disagree about the nodes, sizes, types or kinds of a {}", rank,
       here);
}

void Exchange::absorb(const std::byte *arrived) {
  const Bytes piece = in.piece();
  if (!reduction)
    std::copy_n(arrived, piece.size, piece.data);
  else if (reduction->partCount == 1)
    reduction->parts->kernel(piece.data, arrived, piece.size);
  else
    reduction->combine(piece.data, arrived);
}

void Exchange::throughMailbox(Mailbox &mailbox, Mailbox::Peer &peer) {
  const Mailbox::Peer *obstacle = nullptr;
  const auto step = [&] {
    bool moved = false;
    if (out.isOpen()) {
      obstacle = mailbox.trySend(peer, label, out.piece().data, out.piece().size);
      moved = obstacle == nullptr;
      if (moved)
        out.advance();
    }
    // A piece must have left before the peer's replaces it.
    if (!in.isOpen() || (out.isOpen() && in.piecesDone() >= out.piecesDone()))
      return moved;
    const Mailbox::Slot *letter = Mailbox::peek(peer);
    if (!letter)
      return moved;
    checkLabel(static_cast<int>(letter->label));
    absorb(Mailbox::contents(peer, *letter, in.piece().size));
    Mailbox::take(peer, *letter);
    in.advance();
    return true;
  };
  while (out.isOpen() || in.isOpen())
    waitUntil(site, step, [&] { return obstacle ? obstacle->rank : rank; });
}

void Exchange::throughMpi(Routes &routes) {
  while (out.isOpen() || in.isOpen()) {
    std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    std::array<MPI_Status, 2> statuses;
    const bool inPlace = !reduction && in.piece().size > Mailbox::largestLetter;
    const Bytes target = inPlace ? in.piece() : Bytes{routes.arriving->data(), largestMpiPiece};
    if (in.isOpen())
      MPI_Irecv(target.data, static_cast<int>(target.size), MPI_BYTE, rank, MPI_ANY_TAG,
                routes.communicator, &requests[0]);
    if (out.isOpen()) {
      MPI_Isend(out.piece().data, static_cast<int>(out.piece().size), MPI_BYTE, rank, label,
                routes.communicator, &requests[1]);
      out.advance();
    }
    const auto bothComplete = [&] {
      int complete = 0;
      MPI_Testall(requests.size(), requests.data(), &complete, statuses.data());
      return complete != 0;
    };
    waitUntil(site, bothComplete, [&] { return rank; });
    if (!in.isOpen())
      continue;
    checkLabel(statuses[0].MPI_TAG);
    if (!inPlace)
      absorb(target.data);
    in.advance();
  }
}

} // namespace

Mailbox::Mailbox() {
  const std::vector<int> &host = hostRanks();
  constexpr std::size_t ringsStart = bufferCount * largestLetter;
  const bool wanted =
      choiceSetting<bool>("XMP_COLLECTIVES", {{"auto", true}, {"mpi", false}}).value_or(true);
  if (wanted && host.size() > 1)
    block = allocateSharedBlock(ringsStart + host.size() * sizeof(Ring) + alignof(Ring));

  Communicator hostCommunicator;
  MPI_Comm_split(world().communicator, host.front(), world().rank, hostCommunicator.out());
  const SharedOffset own = block ? block->shared : notShared;
  std::vector<SharedOffset> offsets(host.size());
  MPI_Allgather(&own, 1, MPI_UINT64_T, offsets.data(), 1, MPI_UINT64_T, hostCommunicator);

  std::vector<std::byte *> blocks(host.size());
  for (std::size_t i = 0; i < host.size(); ++i)
    blocks[i] = offsets[i] == notShared ? nullptr : peerAddress(host[i], offsets[i]);
  int allMapped = std::count(blocks.begin(), blocks.end(), nullptr) == 0;
  MPI_Allreduce(MPI_IN_PLACE, &allMapped, 1, MPI_INT, MPI_MIN, hostCommunicator);
  if (!allMapped)
    return;

  ranks = NodeSet(host);
  const int self = ranks.positionOf(world().rank);
  const auto ringsOf = [&](std::size_t i) {
    const std::size_t padding = -offsets[i] % alignof(Ring);
    return reinterpret_cast<Ring *>(blocks[i] + ringsStart + padding);
  };
  for (std::size_t i = 0; i < host.size(); ++i)
    peers.push_back({host[i], ringsOf(i) + self, ringsOf(self) + i, blocks[i]});
}

void startBlockingCollectives() { startService<Routes>(); }

int labelOf(Collective collective, const NodeSet &set, const Payload &payload, int root) {
  std::size_t hash = hashCombine(hashCombine(set.hash(), payload.bytes.size), root);
  for (std::size_t i = 0; i < payload.partCount; ++i)
    hash = hashCombine(hash, payload.parts[i].meaning);
  const std::size_t digest = hashCombine(hash, 0) >> (64U - labelBits + collectiveBits);
  return static_cast<int>(digest << collectiveBits) | static_cast<int>(collective);
}

void Messenger::exchange(int rank, std::optional<Bytes> out, std::optional<Bytes> in,
                         const Payload *reduction) const {
  if (reduction && in->size > Mailbox::largestLetter && !reduction->isVector()) {
    std::vector<std::byte> whole(in->size);
    exchange(rank, out, Bytes{whole.data(), whole.size()});
    reduction->combine(in->data, whole.data());
    return;
  }
  Mailbox::Peer *peer = prefersMailbox ? service<Routes>().mailbox.peer(rank) : nullptr;
  const std::size_t pieceSize = peer ? Mailbox::largestLetter : largestMpiPiece;
  Exchange exchange{site, label, rank, {out, pieceSize}, {in, pieceSize}, reduction};
  if (peer)
    exchange.throughMailbox(service<Routes>().mailbox, *peer);
  else
    exchange.throughMpi(service<Routes>());
}

} // namespace penumbra::runtime
