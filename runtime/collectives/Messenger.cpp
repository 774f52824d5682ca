#include "runtime/collectives/Messenger.h"

#include "runtime/base/Host.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/memory/SharedMemory.h"
#include "runtime/transport/SharedSlots.h"

namespace penumbra::runtime {
namespace {

constexpr std::size_t largestChannelPiece = std::size_t{32} << 10U;
constexpr std::size_t largestMpiPiece = std::size_t{1} << 20U;
constexpr int collectiveBits = 2, labelBits = 15;

using LargestPiece = std::array<std::byte, largestMpiPiece>;

/// Starts each message on a channel. With the stamp before it, it aligns the piece for any type.
using Label = std::int64_t;

/// In each step both ends send one message, which is a bare label if it has no piece to send. An
/// end that expects no piece reads that reply only before its next step, so it can be one step
/// ahead.
struct PeerChannel {
  explicit PeerChannel(int peer)
      : channel(peer, std::make_unique<SharedSlots>(peer, layout(), /*streaming=*/false), layout(),
                /*overlapping=*/false, CollectiveHandshakeTag) {}

  static SlotLayout layout() {
    return SlotLayout::forShortMessages(sizeof(Label) + largestChannelPiece);
  }

  Channel channel;
  std::uint64_t step = 0;
  std::optional<int> labelOfUnreadReply;
};

struct Peers {
  /// Opened when first used. Null unless `rank` shares memory with this one.
  PeerChannel *channelTo(const Site *site, int rank) {
    if (const auto found = channels.find(rank); found != channels.end())
      return &found->second;
    if (!usesChannels || !isOnThisHost(rank))
      return nullptr;
    PeerChannel &opened = channels.try_emplace(rank, rank).first->second;
    waitUntil(site, [&] { return opened.channel.isConnected(); }, [&] { return rank; });
    return &opened;
  }

  bool usesChannels =
      choiceSetting<bool>("XMP_COLLECTIVES", {{"auto", true}, {"mpi", false}}).value_or(true) &&
      hostSharesMemory();
  std::map<int, PeerChannel> channels;
  Communicator communicator = duplicateEntire();
  /// Holds any piece from MPI, so that a wrong one is known by its label instead of overflowing.
  std::unique_ptr<LargestPiece> arriving{
      new LargestPiece}; // NOLINT(modernize-make-unique): left untouched
};

/// One direction of a step, a piece at a time. Even no bytes are one piece.
class Stream {
public:
  Stream(std::optional<Bytes> bytes, std::size_t pieceSize)
      : rest(bytes.value_or(Bytes())), pieceSize(pieceSize), open(bytes.has_value()) {}

  bool isOpen() const { return open; }
  Bytes piece() const { return {rest.data, std::min(rest.size, pieceSize)}; }
  void advance() {
    const std::size_t size = piece().size;
    rest = {rest.data + size, rest.size - size};
    open = rest.size > 0;
  }

private:
  Bytes rest;
  std::size_t pieceSize;
  bool open;
};

struct SendReceive {
  const Site *site;
  int label, rank;
  Stream out, in;
  const Payload *reduction;

  void throughChannel(PeerChannel &peer);
  void throughMpi(Peers &peers);

private:
  void absorb(const std::byte *arrived);
  const std::byte *awaitPiece(PeerChannel &peer, int expectedLabel) const;
  void checkLabel(int ours, int theirs) const;
};

void SendReceive::checkLabel(int ours, int theirs) const {
  if (theirs == ours)
    return;
  static constexpr std::array<const char *, 4> names{"barrier", "bcast", "reduction", "collective"};
  const char *here = names[ours % names.size()];
  const char *there = names[theirs % names.size()];
  if (here != there)
    fail(site, "this rank is in a {}, but rank {} is in a {}", here, rank, there);
  fail(site, "this rank and rank {} disagree about the nodes, sizes, types or kinds of a {}", rank,
       here);
}

void SendReceive::absorb(const std::byte *arrived) {
  const Bytes piece = in.piece();
  if (!reduction)
    std::copy_n(arrived, piece.size, piece.data);
  else if (reduction->partCount == 1)
    reduction->parts->kernel(piece.data, arrived, piece.size);
  else
    reduction->combine(piece.data, arrived);
}

const std::byte *SendReceive::awaitPiece(PeerChannel &peer, int expectedLabel) const {
  const std::byte *message = nullptr;
  waitUntil(
      site, [&] { return (message = peer.channel.peek(peer.step)) != nullptr; },
      [&] { return rank; });
  checkLabel(expectedLabel, static_cast<int>(*reinterpret_cast<const Label *>(message)));
  return message + sizeof(Label);
}

void SendReceive::throughChannel(PeerChannel &peer) {
  Channel &channel = peer.channel;
  while (out.isOpen() || in.isOpen()) {
    if (const std::optional<int> earlier = std::exchange(peer.labelOfUnreadReply, std::nullopt)) {
      awaitPiece(peer, *earlier);
      channel.take();
    }
    const Bytes piece = out.piece();
    std::byte *message = channel.reserve(static_cast<Index>(sizeof(Label) + piece.size));
    std::copy_n(piece.data, piece.size, message + sizeof(Label));
    new (message) Label(label);
    peer.step = channel.announce();
    out.advance();
    if (!in.isOpen()) {
      peer.labelOfUnreadReply = label;
      continue;
    }
    absorb(awaitPiece(peer, label));
    channel.take();
    in.advance();
  }
}

void SendReceive::throughMpi(Peers &peers) {
  releaseThroughMpi(); // a collective also orders coarray accesses and direct halo copies
  while (out.isOpen() || in.isOpen()) {
    std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    std::array<MPI_Status, 2> statuses;
    const bool inPlace = !reduction && in.piece().size > largestChannelPiece;
    const Bytes target = inPlace ? in.piece() : Bytes{peers.arriving->data(), largestMpiPiece};
    if (in.isOpen())
      MPI_Irecv(target.data, static_cast<int>(target.size), MPI_BYTE, rank, MPI_ANY_TAG,
                peers.communicator, &requests[0]);
    if (out.isOpen()) {
      MPI_Isend(out.piece().data, static_cast<int>(out.piece().size), MPI_BYTE, rank, label,
                peers.communicator, &requests[1]);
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
    checkLabel(label, statuses[0].MPI_TAG);
    if (!inPlace)
      absorb(target.data);
    in.advance();
  }
  acquireThroughMpi();
}

} // namespace

void startBlockingCollectives() { startService<Peers>(); }

int labelOf(Collective collective, const NodeSet &set, const Payload &payload, int root) {
  std::size_t hash = hashCombine(hashCombine(set.hash(), payload.bytes.size), root);
  for (std::size_t i = 0; i < payload.partCount; ++i)
    hash = hashCombine(hash, payload.parts[i].meaning);
  const std::size_t digest = hashCombine(hash, 0) >> (64U - labelBits + collectiveBits);
  return static_cast<int>(digest << collectiveBits) | static_cast<int>(collective);
}

void Messenger::sendReceive(int rank, std::optional<Bytes> out, std::optional<Bytes> in,
                            const Payload *reduction) const {
  if (reduction && in->size > largestChannelPiece && !reduction->isVector()) {
    std::vector<std::byte> whole(in->size);
    sendReceive(rank, out, Bytes{whole.data(), whole.size()});
    reduction->combine(in->data, whole.data());
    return;
  }
  auto &peers = service<Peers>();
  PeerChannel *peer = prefersChannel ? peers.channelTo(site, rank) : nullptr;
  const std::size_t pieceSize = peer ? largestChannelPiece : largestMpiPiece;
  SendReceive step{site, label, rank, {out, pieceSize}, {in, pieceSize}, reduction};
  if (peer)
    step.throughChannel(*peer);
  else
    step.throughMpi(peers);
}

} // namespace penumbra::runtime
