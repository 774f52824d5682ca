#include "runtime/gmove/RemoteDevice.h"

#include "runtime/arrays/ArrayStorage.h"
#include "runtime/base/Progress.h"
#include "runtime/device/Staging.h"
#include "runtime/memory/Scratch.h"
#include "runtime/transport/RegionType.h"

namespace penumbra::runtime {
namespace {

enum Tag { RequestTag, WrittenTag, ReadTag, VerdictTag };
enum Verdict : int { Done, NotAllocated, NotPresent };

std::vector<Index> encode(const RemoteRequest &request) {
  std::vector<Index> words = {static_cast<Index>(request.key), request.writes ? 1 : 0,
                              request.elementSize};
  for (const Region &region : request.regions) {
    words.insert(words.end(), {region.offset, static_cast<Index>(region.loops.size())});
    for (const Loop &loop : region.loops)
      words.insert(words.end(), {loop.count, loop.stride});
  }
  return words;
}

RemoteRequest decode(int peer, const std::vector<Index> &words) {
  RemoteRequest request{peer,    static_cast<std::uint64_t>(words[0]), "", words[1] != 0, {},
                        words[2]};
  for (auto word = words.begin() + 3; word != words.end();) {
    Region &region = request.regions.emplace_back(Region{*word++, {}});
    for (Index loops = *word++; loops > 0; --loops, word += 2)
      region.loops.push_back({word[0], word[1]});
  }
  return request;
}

Index bytesOf(const RemoteRequest &request) {
  Index elements = 0;
  for (const Region &region : request.regions)
    elements += region.size();
  return elements * request.elementSize;
}

Verdict carryOut(const Device &device, const RemoteRequest &request, std::byte *elements) {
  const ArrayRecord *record = recordWithKey(request.key);
  if (!record)
    return NotAllocated;
  const Index bytes = record->layout.sectionOf(record->node).size * record->elementSize;
  std::byte *address = Resident{"", {0, bytes}, true}.addressOn(device, record->data);
  if (!address)
    return NotPresent;
  Pieces pieces;
  for (const Region &region : request.regions)
    pieces.push_back({region, region});
  Staging staging(device);
  if (request.writes) {
    staging.addIncoming(0, withPacked(&Piece::source, pieces),
                        ElementOperation::assign(request.elementSize));
    staging.receive({address}, elements);
  } else {
    staging.addOutgoing(0, withPacked(&Piece::target, pieces), request.elementSize);
    staging.send({address}, elements);
  }
  return Done;
}

// The asker has posted its side of every message, so none of these calls waits for it.
void answerRequests(MPI_Comm communicator, const Device &device) {
  for (;;) {
    int arrived = 0, length = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, RequestTag, communicator, &arrived, &status);
    if (arrived == 0)
      return;
    const int peer = status.MPI_SOURCE;
    MPI_Get_count(&status, MPI_INT64_T, &length);
    std::vector<Index> words(length);
    MPI_Recv(words.data(), length, MPI_INT64_T, peer, RequestTag, communicator, MPI_STATUS_IGNORE);

    const RemoteRequest request = decode(peer, words);
    const Scratch elements(bytesOf(request));
    const ByteCount bytes(bytesOf(request));
    if (request.writes)
      MPI_Recv(elements.data(), bytes.count(), bytes.type(), peer, WrittenTag, communicator,
               MPI_STATUS_IGNORE);
    const int verdict = carryOut(device, request, elements.data());
    if (!request.writes)
      MPI_Send(elements.data(), verdict == Done ? bytes.count() : 0, bytes.type(), peer, ReadTag,
               communicator);
    MPI_Send(&verdict, 1, MPI_INT, peer, VerdictTag, communicator);
  }
}

struct RemoteDevices {
  Communicator communicator = duplicateEntire();
  const Device *served = nullptr;
};

} // namespace

void startRemoteDevices() { startService<RemoteDevices>(); }

void askRemoteDevice(const RemoteRequest &request, std::byte *elements) {
  MPI_Comm communicator = service<RemoteDevices>().communicator;
  const std::vector<Index> words = encode(request);
  const ByteCount bytes(bytesOf(request));
  int verdict = Done;
  std::array<MPI_Request, 3> pending{};
  MPI_Irecv(&verdict, 1, MPI_INT, request.peer, VerdictTag, communicator, &pending[0]);
  if (request.writes)
    MPI_Isend(elements, bytes.count(), bytes.type(), request.peer, WrittenTag, communicator,
              &pending[1]);
  else
    MPI_Irecv(elements, bytes.count(), bytes.type(), request.peer, ReadTag, communicator,
              &pending[1]);
  MPI_Isend(words.data(), mpiCount(static_cast<Index>(words.size())), MPI_INT64_T, request.peer,
            RequestTag, communicator, &pending[2]);
  waitForRequests(nullptr, pending.size(), pending.data());
  if (verdict == NotAllocated)
    fail(nullptr,
         "'{}' is not remotely accessible on rank {}: that node must have allocated it as a global "
         "array before a barrier",
         request.name, request.peer);
  if (verdict == NotPresent)
    fail(nullptr, "'{}' is not present on the device of rank {}", request.name, request.peer);
}

} // namespace penumbra::runtime

void xmprt_serve_device(const xmprt_device *device) {
  using namespace penumbra::runtime;
  service<RemoteDevices>().served = device;
  serveWhileWaiting([] {
    answerRequests(service<RemoteDevices>().communicator, *service<RemoteDevices>().served);
  });
}
