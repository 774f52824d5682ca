// The two ends of a channel as two threads, under ThreadSanitizer. That follows C++'s memory model
// and not the processor's, so it finds on x86 a missing order that only Arm would act on.
//
// It sees one process, and knows memory by its address. So both ends are in this rank, and the two
// functions below stand in for the second mapping through which a peer would see the slots.
#include "runtime/transport/SharedSlots.h"

#include <array>
#include <gtest/gtest.h>
#include <thread>

namespace penumbra::runtime {

SharedBlock allocateSharedBlock(std::size_t bytes) {
  SharedBlock block = allocatePrivateBlock(bytes);
  block->shared = reinterpret_cast<SharedOffset>(block->data);
  return block;
}

std::byte *peerAddress(int /*rank*/, SharedOffset offset) {
  return reinterpret_cast<std::byte *>(offset); // NOLINT(performance-no-int-to-ptr)
}

namespace {

constexpr int self = 0;
constexpr std::uint64_t messageCount = 50;

using Ends = std::array<std::unique_ptr<Channel>, 2>;

/// Each end would receive its own handshake, so both are intercepted, and sent on in reverse.
Ends connectedEnds(SlotLayout layout, bool streaming) {
  std::array<std::array<std::uint64_t, 2>, 2> handshakes{};
  std::array<MPI_Request, 2> receives{};
  for (int end = 0; end < 2; ++end)
    MPI_Irecv(&handshakes[end], sizeof handshakes[end], MPI_BYTE, self, ExchangeHandshakeTag,
              messageCommunicator(), &receives[end]);
  Ends ends;
  for (auto &end : ends)
    end = std::make_unique<Channel>(self, std::make_unique<SharedSlots>(self, layout, streaming),
                                    layout, /*overlapping=*/false);
  MPI_Waitall(receives.size(), receives.data(), MPI_STATUSES_IGNORE);
  for (const int end : {1, 0})
    MPI_Send(&handshakes[end], sizeof handshakes[end], MPI_BYTE, self, ExchangeHandshakeTag,
             messageCommunicator());
  for (const auto &end : ends)
    while (!end->isConnected())
      std::this_thread::yield();
  return ends;
}

/// Differs from byte to byte, so that no loop becomes a memset, which would go unseen.
std::byte contentOf(std::uint64_t number, int sender, Index position) {
  return static_cast<std::byte>(2 * number + sender + position);
}

/// Returns how many bytes came right. It takes no lock, which would order the threads by itself.
Index exchangeMessages(Channel &channel, int end, Index bytes) {
  Index right = 0;
  for (std::uint64_t number = 1; number <= messageCount; ++number) {
    std::byte *payload = channel.reserve(bytes);
    for (Index k = 0; k < bytes; ++k)
      payload[k] = contentOf(number, end, k);
    channel.deliver();
    channel.announce();
    const std::byte *message = nullptr;
    while (!(message = channel.peek(number)))
      std::this_thread::yield();
    for (Index k = 0; k < bytes; ++k)
      right += message[k] == contentOf(number, 1 - end, k) ? 1 : 0;
    channel.take();
  }
  return right;
}

void checkExchange(Index bytes, bool streaming) {
  const Ends ends = connectedEnds(SlotLayout(bytes), streaming);
  const Index all = bytes * Index{messageCount};
  Index rightAtOther = 0;
  std::thread other([&] { rightAtOther = exchangeMessages(*ends[1], 1, bytes); });
  EXPECT_EQ(exchangeMessages(*ends[0], 0, bytes), all);
  other.join();
  EXPECT_EQ(rightAtOther, all);
}

TEST(MemoryOrder, PayloadInTheLineOfItsStamp) { checkExchange(24, /*streaming=*/false); }
TEST(MemoryOrder, PayloadInLinesOfItsOwn) { checkExchange(1000, /*streaming=*/false); }
TEST(MemoryOrder, StreamedPayload) { checkExchange(5000, /*streaming=*/true); }

} // namespace
} // namespace penumbra::runtime
