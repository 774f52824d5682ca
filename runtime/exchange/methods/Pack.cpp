// `pack`: one message per neighbour for all of a directive's arrays, unless it is to be split.
//
//   edge --pack--> buffer --MPI--> buffer --unpack--> halo
//   edge ------------------MPI----------------------> halo    (in_place=on, long contiguous pieces)
#include "runtime/exchange/methods/Method.h"
#include "runtime/memory/Scratch.h"
#include "runtime/transport/Messaging.h"
#include "runtime/transport/RegionType.h"

#include <map>

namespace penumbra::runtime {
namespace {

constexpr int inBuffer = -1;

struct Message {
  int peer;
  ByteCount size;
  int array;    ///< or inBuffer
  Index offset; ///< in bytes
  std::optional<Copier> copier;
};

/// The array and the regions that a message has on this rank; inBuffer if it has several arrays.
std::pair<int, std::vector<Region>> ownSideOf(const ArrayParts &parts, bool out) {
  const int array = out ? parts.front().source : parts.front().target;
  std::vector<Region> regions;
  for (const ArrayPart &part : parts) {
    if ((out ? part.source : part.target) != array)
      return {inBuffer, {}};
    for (const Piece &piece : part.pieces)
      regions.push_back(out ? piece.source : piece.target);
  }
  return {array, std::move(regions)};
}

void checkLength(const Message &message, const MPI_Status &status) {
  int count = 0;
  MPI_Get_count(&status, message.size.type(), &count);
  if (count != message.size.count())
    fail(nullptr, "rank {} sent less than was due: the nodes disagree on the sections or widths",
         message.peer);
}

class PackExchange final : public Exchange {
public:
  explicit PackExchange(const Route &route) : route(route) {
    for (const PeerLink &link : route.links) {
      addMessages(link.peer, link.receives, /*out=*/false);
      addMessages(link.peer, link.sends, /*out=*/true);
    }
    if (route.style.keepsBuffers)
      keptBuffer = allocateBuffer(bufferBytes);
    requests.resize(receives.size() + sends.size(), MPI_REQUEST_NULL);
    completed.resize(requests.size());
    statuses.resize(requests.size());
  }

  void start(const Addresses &addresses) override {
    arrays = &addresses;
    if (!keptBuffer)
      bufferOfCall = Scratch(bufferBytes);
    incomplete = static_cast<int>(requests.size());
    const bool late = route.options.has(Option::LateReceives);
    if (!late)
      postReceives();
    postSends();
    if (late)
      postReceives();
  }

  bool progress() override {
    if (incomplete == 0)
      return true;
    int count = 0;
    MPI_Testsome(static_cast<int>(requests.size()), requests.data(), &count, completed.data(),
                 statuses.data());
    incomplete -= count;
    const bool ordered = route.options.has(Option::OrderedUnpack);
    for (int k = 0; k < count; ++k)
      if (static_cast<std::size_t>(completed[k]) < receives.size()) {
        checkLength(receives[completed[k]], statuses[k]);
        if (!ordered)
          unpack(receives[completed[k]]);
      }
    if (incomplete > 0)
      return false;
    if (ordered)
      for (const Message &message : receives)
        unpack(message);
    bufferOfCall = {};
    return true;
  }

  int awaitedRank() const override {
    for (std::size_t k = 0; k < requests.size(); ++k)
      if (requests[k] != MPI_REQUEST_NULL)
        return (k < receives.size() ? receives[k] : sends[k - receives.size()]).peer;
    return unknownRank;
  }

  int messages() const override { return static_cast<int>(sends.size()); }
  std::unique_ptr<Exchange> sibling() const override {
    return std::make_unique<PackExchange>(route);
  }

private:
  /// Peers that get the same elements, as the replicas of an array do, share one packed copy.
  struct Packed {
    std::vector<Region> regions;
    Index offset = 0;
  };

  // Both ends must reach the same verdict, so it looks at both sides of the piece.
  bool travelsAlone(const Piece &piece, const ArrayPart &part) const {
    return route.options.has(Option::InPlace) && !route.options.has(Option::OneMessage) &&
           isWorthOwnMessage(piece, part.elementSize);
  }

  void addMessages(int peer, const ArrayParts &parts, bool out) {
    ArrayParts joined;
    for (const ArrayPart &part : parts)
      for (const Piece &piece : part.pieces) {
        ArrayPart single{part.source, part.target, part.elementSize, {piece}};
        if (travelsAlone(piece, part)) {
          addMessage(peer, {single}, out);
          continue;
        }
        if (route.options.has(Option::Split) &&
            bytesOf(joined) + single.bytes() > eagerMessageBytes)
          addMessage(peer, std::exchange(joined, {}), out);
        joined.push_back(std::move(single));
      }
    addMessage(peer, joined, out);
  }

  void addMessage(int peer, const ArrayParts &parts, bool out) {
    if (parts.empty())
      return;
    const Index bytes = bytesOf(parts);
    Message &message =
        (out ? sends : receives)
            .emplace_back(Message{peer, ByteCount(bytes), inBuffer, bufferBytes, {}});
    const auto [array, regions] = ownSideOf(parts, out);
    if (array != inBuffer && route.options.has(Option::InPlace) && isContiguous(regions)) {
      message.array = array;
      message.offset = regions.front().offset * parts.front().elementSize;
      return;
    }
    if (array != inBuffer && out) {
      Packed &earlier = packedByStart[{array, regions.front().offset}];
      if (earlier.regions == regions) {
        message.offset = earlier.offset;
        return;
      }
      earlier = {regions, bufferBytes};
    }
    message.copier =
        out ? Copier::packing(parts, *route.threading) : Copier::unpacking(parts, *route.threading);
    bufferBytes += inCacheLines(bytes);
  }

  std::byte *addressOf(const Message &message) const {
    return (message.array != inBuffer ? (*arrays)[message.array]
            : keptBuffer              ? keptBuffer->data
                                      : bufferOfCall.data()) +
           message.offset;
  }

  void postReceives() {
    MPI_Request *request = requests.data();
    for (const Message &message : receives)
      MPI_Irecv(addressOf(message), message.size.count(), message.size.type(), message.peer,
                DataTag, communicator, request++);
  }

  void postSends() {
    MPI_Request *request = requests.data() + receives.size();
    for (const Message &message : sends) {
      if (message.copier)
        message.copier->pack(addressOf(message), *arrays);
      MPI_Isend(addressOf(message), message.size.count(), message.size.type(), message.peer,
                DataTag, communicator, request++);
    }
  }

  void unpack(const Message &message) const {
    if (message.copier)
      message.copier->unpack(*arrays, addressOf(message));
  }

  const Route &route;
  MPI_Comm communicator = messageCommunicator();
  std::vector<Message> receives, sends;
  std::map<std::pair<int, Index>, Packed> packedByStart;
  SharedBlock keptBuffer;
  Scratch bufferOfCall;
  Index bufferBytes = 0;

  const Addresses *arrays = nullptr;
  std::vector<MPI_Request> requests; // receives, then sends; all null between calls
  std::vector<int> completed;
  std::vector<MPI_Status> statuses;
  int incomplete = 0;
};

std::unique_ptr<Exchange> create(const Route &route) {
  return std::make_unique<PackExchange>(route);
}

} // namespace

extern const Method packMethod{"pack",
                               {Option::InPlace, Option::OneMessage, Option::Split,
                                Option::LateReceives, Option::OrderedUnpack},
                               create};

} // namespace penumbra::runtime
