// `pack`: one message per neighbour for all of a directive's arrays, unless it is to be split.
//
//   edge --pack--> buffer --MPI--> buffer --unpack--> halo
//   edge ------------------MPI----------------------> halo    (in_place=on, long contiguous pieces)
#include "runtime/exchange/methods/Method.h"
#include "runtime/transport/Messaging.h"
#include "runtime/transport/RegionType.h"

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

class PackExchange final : public Exchange {
public:
  explicit PackExchange(const Route &route) : route(route) {
    for (const PeerLink &link : route.links) {
      addMessages(receives, link.peer, link.receives, Direction::In);
      addMessages(sends, link.peer, link.sends, Direction::Out);
    }
    buffer = allocateBuffer(bufferBytes);
    requests.resize(receives.size() + sends.size(), MPI_REQUEST_NULL);
    completed.resize(requests.size());
  }

  void start(const Addresses &addresses) override {
    arrays = &addresses;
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
                 MPI_STATUSES_IGNORE);
    incomplete -= count;
    if (!route.options.has(Option::OrderedUnpack)) {
      for (int k = 0; k < count; ++k)
        if (static_cast<std::size_t>(completed[k]) < receives.size())
          unpack(receives[completed[k]]);
    } else if (incomplete == 0) {
      for (const Message &message : receives)
        unpack(message);
    }
    return incomplete == 0;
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
  enum class Direction { In, Out };

  // Both ends must reach the same verdict, so it looks at both sides of the piece.
  bool travelsInPlace(const Piece &piece, const ArrayPart &part, const ArrayParts &all) const {
    const bool alone = all.size() == 1 && part.pieces.size() == 1 && piece.source.isContiguous() &&
                       piece.target.isContiguous();
    return route.options.has(Option::InPlace) &&
           (alone || isWorthOwnMessage(piece, part.elementSize));
  }

  void addMessages(std::vector<Message> &list, int peer, const ArrayParts &parts,
                   Direction direction) {
    const bool out = direction == Direction::Out;
    ArrayParts packed;
    for (const ArrayPart &part : parts)
      for (const Piece &piece : part.pieces) {
        const Region &region = out ? piece.source : piece.target;
        const Index bytes = region.size() * part.elementSize;
        if (travelsInPlace(piece, part, parts)) {
          list.push_back({peer, ByteCount(bytes), out ? part.source : part.target,
                          region.offset * part.elementSize, std::nullopt});
          continue;
        }
        if (route.options.has(Option::Split) && bytesOf(packed) + bytes > eagerMessageBytes)
          addPacked(list, peer, std::exchange(packed, {}), out);
        packed.push_back({part.source, part.target, part.elementSize, {piece}});
      }
    addPacked(list, peer, packed, out);
  }

  void addPacked(std::vector<Message> &list, int peer, const ArrayParts &packed, bool out) {
    if (packed.empty())
      return;
    const Index bytes = bytesOf(packed);
    list.push_back({peer, ByteCount(bytes), inBuffer, bufferBytes,
                    out ? Copier::packing(packed, *route.threading)
                        : Copier::unpacking(packed, *route.threading)});
    bufferBytes += inCacheLines(bytes);
  }

  std::byte *addressOf(const Message &message) const {
    return (message.array == inBuffer ? buffer->data : (*arrays)[message.array]) + message.offset;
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
  MPI_Comm communicator = haloCommunicator();
  std::vector<Message> receives, sends;
  SharedBlock buffer;
  Index bufferBytes = 0;

  const Addresses *arrays = nullptr;
  std::vector<MPI_Request> requests; // receives, then sends; all null between calls
  std::vector<int> completed;
  int incomplete = 0;
};

std::unique_ptr<Exchange> create(const Route &route) {
  return std::make_unique<PackExchange>(route);
}

} // namespace

extern const Method packMethod{
    "pack", {Option::InPlace, Option::Split, Option::LateReceives, Option::OrderedUnpack}, create};

} // namespace penumbra::runtime
