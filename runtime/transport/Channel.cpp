#include "runtime/transport/Channel.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/transport/RegionType.h"

#include <algorithm>
#include <cstring>

namespace penumbra::runtime {
namespace {

constexpr int lagBits = 16;
constexpr std::uint64_t unknownLag = (std::uint64_t{1} << lagBits) - 1;

std::uint64_t numberOf(Stamp stamp) { return stamp >> lagBits; }
int slotOf(std::uint64_t number) { return static_cast<int>(number % 2); }

} // namespace

// A short payload shares the stamp's cache line, so that one miss fetches both. A longer one keeps
// clear of that line and of its prefetched twin, which the receiver is polling.
SlotLayout::SlotLayout(Index capacity) {
  constexpr Index line = 64, linePair = 128, stampBytes = sizeof(Stamp);
  payloadOffset = capacity <= line - stampBytes ? stampBytes : linePair;
  slotBytes = ceilDiv(payloadOffset + capacity, linePair) * linePair;
}

SlotLayout SlotLayout::forShortMessages(Index capacity) {
  SlotLayout layout(capacity);
  layout.payloadOffset = sizeof(Stamp);
  return layout;
}

struct Channel::ClosedList : std::vector<std::unique_ptr<Ends>> {
  ~ClosedList() { waitUntil(nullptr, releaseClosed); }
};

void Channel::startClosedList() { startService<ClosedList>(); }

Channel::Channel(int peer, std::unique_ptr<Slots> ownSlots, SlotLayout incoming, bool overlapping,
                 MessageTag handshakeTag)
    : ends(std::make_unique<Ends>(peer)), slots(ownSlots.get()), incomingLayout(incoming),
      expectsSpills(overlapping) {
  ends->slots = std::move(ownSlots);
  ends->own = {slots->location(), ends->tags.first()};
  MPI_Irecv(&ends->theirs, sizeof(Handshake), MPI_BYTE, peer, handshakeTag, messageCommunicator(),
            ends->awaitedHandshake.out());
  releaseThroughMpi();
  MPI_Isend(&ends->own, sizeof(Handshake), MPI_BYTE, peer, handshakeTag, messageCommunicator(),
            ends->sentHandshake.out());
}

Channel::~Channel() {
  releaseThroughMpi();
  MPI_Isend(nullptr, 0, MPI_BYTE, ends->peer, ends->tags.first() + 1, messageCommunicator(),
            ends->sentClose.out());
  if (!ends->closed())
    service<ClosedList>().push_back(std::move(ends));
}

bool Channel::Ends::closed() {
  if (!hasCompleted(awaitedHandshake))
    return false;
  if (!std::exchange(awaitsClose, true))
    MPI_Irecv(nullptr, 0, MPI_BYTE, peer, static_cast<int>(theirs.tag) + 1, messageCommunicator(),
              awaitedClose.out());
  if (!hasCompleted(awaitedClose))
    return false;
  acquireThroughMpi();
  return hasCompleted(sentClose) && hasCompleted(sentHandshake) &&
         std::all_of(sentSpills.begin(), sentSpills.end(),
                     [](Spill &spill) { return hasCompleted(spill.request); });
}

bool Channel::releaseClosed() {
  auto &closing = service<ClosedList>();
  const auto isClosed = [](const std::unique_ptr<Ends> &ends) { return ends->closed(); };
  closing.erase(std::remove_if(closing.begin(), closing.end(), isClosed), closing.end());
  return closing.empty();
}

bool Channel::receiveHandshake() {
  if (!hasCompleted(ends->awaitedHandshake))
    return false;
  acquireThroughMpi();
  connected = true;
  incoming = slots->connect(ends->theirs.location);
  expectsSpills = expectsSpills || ends->own.location == 0 || ends->theirs.location == 0;
  return true;
}

std::byte *Channel::reserve(Index bytes) {
  reservedBytes = bytes;
  const int slot = slotOf(sent + 1);
  std::byte *place = lastInSlot[slot] <= takenByPeer ? slots->reserve(slot) : nullptr;
  reservedSpills = !place;
  std::deque<Spill> &spills = ends->sentSpills;
  while (!spills.empty() && hasCompleted(spills.front().request))
    spills.pop_front();
  if (place)
    return place;
  std::vector<std::byte> &spill = spills.emplace_back().bytes;
  spill.resize(sizeof(Stamp) + bytes);
  return spill.data() + sizeof(Stamp);
}

bool Channel::deliver() {
  return !reservedSpills && reservedBytes > 0 && slots->deliver(slotOf(sent + 1), reservedBytes);
}

std::uint64_t Channel::announce() {
  ++sent;
  const Stamp stamp = sent << lagBits | std::min(sent - taken, unknownLag);
  if (!reservedSpills) {
    lastInSlot[slotOf(sent)] = sent;
    slots->stamp(slotOf(sent), stamp);
    return sent;
  }
  Spill &spill = ends->sentSpills.back();
  std::memcpy(spill.bytes.data(), &stamp, sizeof stamp);
  const ByteCount size(static_cast<Index>(spill.bytes.size()));
  releaseThroughMpi();
  MPI_Isend(spill.bytes.data(), size.count(), size.type(), ends->peer, ends->tags.first(),
            messageCommunicator(), spill.request.out());
  return sent;
}

const std::byte *Channel::peek(std::uint64_t number) {
  if (number != taken + 1 || !isConnected())
    return nullptr;
  if (incoming) {
    const Stamp stamp = loadStamp(incoming + incomingLayout.stampAt(slotOf(number)));
    if (numberOf(stamp) == number) {
      slots->refresh();
      noteStamp(stamp);
      return incoming + incomingLayout.payloadAt(slotOf(number));
    }
  }
  return expectsSpills ? peekSpill(number) : nullptr;
}

// The first spill may be a later message, whose predecessors are in the slots. It is then kept.
const std::byte *Channel::peekSpill(std::uint64_t number) {
  std::vector<std::byte> &bytes = receivedSpill.bytes;
  if (bytes.empty()) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(ends->peer, static_cast<int>(ends->theirs.tag), messageCommunicator(), &found,
                &message, &status);
    if (found == 0)
      return nullptr;
    MPI_Count length = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &length);
    bytes.resize(length);
    const ByteCount size(length);
    MPI_Imrecv(bytes.data(), size.count(), size.type(), &message, receivedSpill.request.out());
  }
  if (!hasCompleted(receivedSpill.request) || numberOf(loadStamp(bytes.data())) != number)
    return nullptr;
  acquireThroughMpi();
  slots->refresh();
  noteStamp(loadStamp(bytes.data()));
  peekedSpill = true;
  return bytes.data() + sizeof(Stamp);
}

void Channel::noteStamp(Stamp stamp) {
  if (const std::uint64_t lag = stamp & unknownLag; lag != unknownLag)
    takenByPeer = numberOf(stamp) - lag;
}

void Channel::take() {
  ++taken;
  if (const int slot = slotOf(sent + 1); lastInSlot[slot] <= takenByPeer)
    slots->reclaim(slot);
  if (std::exchange(peekedSpill, false))
    receivedSpill = {};
}

} // namespace penumbra::runtime
