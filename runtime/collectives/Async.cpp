#include "runtime/collectives/Async.h"

#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Blocking.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/Communicators.h"
#include "runtime/collectives/Messenger.h"
#include "runtime/copy/ElementTypes.h"

namespace penumbra::runtime {
namespace {

/// MPI counts in ints.
constexpr std::size_t largestPiece = std::size_t{1} << 30U;

/// Calls `visit(offset, size)`. Sizes are multiples of `unit`.
template <typename Visit>
void forEachPiece(std::size_t bytes, std::size_t unit, Visit visit) {
  const std::size_t pieceSize = std::max<std::size_t>(largestPiece / unit, 1) * unit;
  for (std::size_t offset = 0; offset < bytes; offset += pieceSize)
    visit(offset, mpiCount(static_cast<std::int64_t>(std::min(pieceSize, bytes - offset))));
}

/// One MPI operation serves every reduction: the datatype carries its Part as an attribute.
struct AsyncState {
  AsyncState() {
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &partKey, nullptr);
    MPI_Op_create(applyKernel, /*commute=*/1, operation.out());
  }
  ~AsyncState() { MPI_Type_free_keyval(&partKey); }

  // NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
  static void applyKernel(void *theirs, void *mine, int *count, MPI_Datatype *type) {
    const Part *part = nullptr;
    int found = 0;
    MPI_Type_get_attr(*type, partKey, static_cast<void *>(&part), &found);
    part->kernel(mine, theirs, *count * part->unit);
  }

  static inline int partKey = MPI_KEYVAL_INVALID;
  Communicator communicator = duplicateEntire();
  ReduceOp operation;
};

class AsyncCollective : public Operation {
public:
  explicit AsyncCollective(Bundle bundle) : bundle(std::move(bundle)) {}

  bool progress() override {
    for (; nextRequest < requests.size(); ++nextRequest) {
      int complete = 0;
      MPI_Test(&requests[nextRequest].request, &complete, MPI_STATUS_IGNORE);
      if (!complete)
        return false;
    }
    return true;
  }

  void finish() override { bundle.deliver(); }
  void abandon() override {}

  int awaitedRank() const override {
    return nextRequest < requests.size() ? requests[nextRequest].rank : unknownRank;
  }

protected:
  MPI_Request *newRequest(int rank = unknownRank) {
    return &requests.emplace_back(Pending{MPI_REQUEST_NULL, rank}).request;
  }

  void send(int rank, int label, Bytes bytes) {
    forEachPiece(bytes.size, 1, [&](std::size_t offset, int size) {
      MPI_Isend(bytes.data + offset, size, MPI_BYTE, rank, label,
                service<AsyncState>().communicator, newRequest(rank));
    });
  }

  void receive(int rank, int label, Bytes bytes) {
    forEachPiece(bytes.size, 1, [&](std::size_t offset, int size) {
      MPI_Irecv(bytes.data + offset, size, MPI_BYTE, rank, label,
                service<AsyncState>().communicator, newRequest(rank));
    });
  }

  Bundle bundle;
  SharedCommunicator communicator; // of an MPI collective

private:
  struct Pending {
    MPI_Request request;
    int rank;
  };

  std::vector<Pending> requests;
  std::size_t nextRequest = 0;
};

class DirectAllReduce : public AsyncCollective {
public:
  DirectAllReduce(const NodeSet &set, Bundle contribution)
      : AsyncCollective(std::move(contribution)), set(set), others(set.size()) {
    const Payload payload = bundle.payload();
    const int label = labelOf(Collective::Reduction, set, payload);
    for (int position = 0; position < set.size(); ++position) {
      if (set[position] == world().rank) {
        copies.push_back(payload.bytes.data);
        continue;
      }
      others[position].resize(payload.bytes.size);
      copies.push_back(others[position].data());
      receive(set[position], label, {copies.back(), payload.bytes.size});
      send(set[position], label, payload.bytes);
    }
  }

  void finish() override {
    const Payload payload = bundle.payload();
    const std::byte *result = combineCopies(set, copies, payload);
    if (result != payload.bytes.data)
      std::copy_n(result, payload.bytes.size, payload.bytes.data);
    AsyncCollective::finish();
  }

private:
  NodeSet set;
  std::vector<std::vector<std::byte>> others;
  std::vector<std::byte *> copies;
};

class MpiAllReduce : public AsyncCollective {
public:
  MpiAllReduce(const NodeSet &set, Bundle contribution) : AsyncCollective(std::move(contribution)) {
    communicator = communicatorOf(set);
    const Payload payload = bundle.payload();
    for (const Part *part = payload.parts; part != payload.parts + payload.partCount; ++part) {
      Datatype &type = types.emplace_back();
      const int unit = mpiCount(static_cast<std::int64_t>(part->unit));
      MPI_Type_contiguous(unit, MPI_BYTE, type.out());
      MPI_Type_commit(type.address());
      MPI_Type_set_attr(type, AsyncState::partKey, const_cast<Part *>(part));
      forEachPiece(part->bytes, part->unit, [&](std::size_t offset, int size) {
        MPI_Iallreduce(MPI_IN_PLACE, bundle.at(part->offset + offset), size / unit, type,
                       service<AsyncState>().operation, *communicator, newRequest());
      });
    }
  }

private:
  std::vector<Datatype> types;
};

class Broadcast : public AsyncCollective {
public:
  Broadcast(const NodeSet &set, int root, Bundle variables, AsyncRoute route)
      : AsyncCollective(std::move(variables)), isRoot(set[root] == world().rank) {
    const Bytes bytes = bundle.payload().bytes;
    const int label = labelOf(Collective::Broadcast, set, {bytes}, root);
    if (route == AsyncRoute::MpiCollective) {
      communicator = communicatorOf(set);
      forEachPiece(bytes.size, 1, [&](std::size_t offset, int size) {
        MPI_Ibcast(bytes.data + offset, size, MPI_BYTE, root, *communicator, newRequest());
      });
    } else if (!isRoot) {
      receive(set[root], label, bytes);
    } else {
      for (int position = 0; position < set.size(); ++position)
        if (position != root)
          send(set[position], label, bytes);
    }
  }

  void finish() override {
    if (!isRoot)
      AsyncCollective::finish();
  }

private:
  bool isRoot;
};

/// For the runtime's own reductions, whose data outlives them: delivers as soon as it can.
class DeliveredOnCompletion : public Operation {
public:
  explicit DeliveredOnCompletion(std::shared_ptr<Operation> inner) : inner(std::move(inner)) {}

  bool progress() override {
    if (inner && inner->progress())
      std::exchange(inner, nullptr)->finish();
    return !inner;
  }
  int awaitedRank() const override { return inner ? inner->awaitedRank() : unknownRank; }

private:
  std::shared_ptr<Operation> inner;
};

} // namespace

void startAsyncCollectives() { startService<AsyncState>(); }

AsyncRoute asyncRouteFor(int members, std::size_t bytes) {
  constexpr int fewMembers = 4, mostMembers = 32;
  constexpr std::size_t mostBytesInAll = std::size_t{64} << 20U;
  const bool direct =
      members <= fewMembers || (members <= mostMembers && bytes <= mostBytesInAll / members);
  return direct ? AsyncRoute::Direct : AsyncRoute::MpiCollective;
}

std::shared_ptr<Operation> startAllReduce(const NodeSet &set, Bundle bundle, AsyncRoute route) {
  if (route == AsyncRoute::Direct)
    return std::make_shared<DirectAllReduce>(set, std::move(bundle));
  return std::make_shared<MpiAllReduce>(set, std::move(bundle));
}

std::shared_ptr<Operation> startBroadcast(const NodeSet &set, int root, Bundle bundle,
                                          AsyncRoute route) {
  return std::make_shared<Broadcast>(set, root, std::move(bundle), route);
}

std::shared_ptr<Operation> startAllReduce(const Site *site, const NodeSet &set, void *data,
                                          std::size_t count, xmprt_type type, xmprt_operator kind) {
  const std::size_t bytes = count * sizeOf(type);
  Bundle bundle;
  bundle.addReduced({static_cast<std::byte *>(data), bytes},
                    partFor(site, "data", kind, type, bytes));
  return std::make_shared<DeliveredOnCompletion>(
      startAllReduce(set, std::move(bundle), asyncRouteFor(set.size(), bytes)));
}

} // namespace penumbra::runtime
