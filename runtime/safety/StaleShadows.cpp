#include "runtime/safety/StaleShadows.h"

#include "runtime/arrays/ArrayStorage.h"
#include "runtime/base/Progress.h"
#include "runtime/copy/Copy.h"
#include "runtime/onesided/Striding.h"
#include "runtime/plan/HaloPlan.h"
#include "runtime/safety/ReadTable.h"
#include "runtime/tiling/Queue.h"
#include "runtime/transport/Messaging.h"
#include "runtime/transport/RegionType.h"
#include "xmprt/safety.h"

#include <cstring>
#include <list>
#include <map>
#include <thread>

namespace penumbra::runtime {
namespace {

using Read = ReadTable::Read;

struct Suspect {
  int number; ///< among the nest's arrays
  const Array *array;
  const ArrayRecord *record;
  std::uint64_t key; ///< equal on two nodes only if they are at the same point of the program
};

/// A key, and then packed elements.
using Message = std::vector<std::byte>;
using PeerAndKey = std::pair<int, std::uint64_t>;

Message pack(const Suspect &suspect, const std::vector<Region> &regions) {
  Pieces pieces;
  for (const Region &region : regions)
    pieces.push_back({region, region});
  const Copy copy = Copy::pack(pieces, ElementOperation::assign(suspect.record->elementSize));
  Message message(sizeof suspect.key + copy.bytes());
  std::memcpy(message.data(), &suspect.key, sizeof suspect.key);
  copy.run(message.data() + sizeof suspect.key, suspect.record->data);
  return message;
}

template <typename Real>
bool areEqualAs(const std::byte *a, const std::byte *b) {
  Real x, y;
  std::memcpy(&x, a, sizeof x);
  std::memcpy(&y, b, sizeof y);
  return x == y;
}

/// The two zeros are equal, and so are values that differ in their padding.
bool areEqual(const Read &read, const std::byte *a, const std::byte *b) {
  return std::memcmp(a, b, read.size) == 0 ||
         (read.type == XMPRT_FLOAT && areEqualAs<float>(a, b)) ||
         (read.type == XMPRT_DOUBLE && areEqualAs<double>(a, b)) ||
         (read.type == XMPRT_LONG_DOUBLE && areEqualAs<long double>(a, b));
}

/// What a shadow held of one peer's elements when a suspect nest began.
struct HeldCells {
  void compareWith(int owner, const Message &owners) {
    if (owners.size() != held.size() || owners == held)
      return;
    Index at = sizeof(std::uint64_t);
    for (const Piece &piece : pieces)
      forEachPair(piece, [&](Index /*source*/, Index offset) {
        for (const Read &read : reads)
          if (!areEqual(read, &held[at + read.offset], &owners[at + read.offset]))
            failIfRead(read, offset, owner);
        at += elementSize;
      });
  }

  void failIfRead(const Read &read, Index offset, int owner) {
    PerDimension<Index> element{};
    for (int d = 0; d < section.rank; ++d)
      element[d] = section.stored[d][offset / section.strides[d] % section.stored[d].size()];
    if (!table.reaches(read, element))
      return;
    std::string cell = name;
    for (int d = 0; d < section.rank; ++d)
      cell += fmt::format("[{}]", element[d]);
    fail(
        site,
        "this loop computes from a stale shadow: {} is not what its owner, rank {}, now holds; put "
        "'reflect ({})' before the loop, or give it the clause 'stale' if old values are meant",
        cell, owner, name);
  }

  const Site *site;
  std::string name;
  LocalSection section;
  Index elementSize;
  ReadTable table;
  std::vector<Read> reads;
  Pieces pieces;
  Message held;
};

class Verifier {
public:
  Verifier() = default;
  Verifier(const Verifier &) = delete;
  Verifier &operator=(const Verifier &) = delete;

  ~Verifier() {
    if (holdsOnAll(world().communicator, sentTo.empty()))
      return;
    sentTo.resize(world().size);
    std::int64_t due = 0;
    MPI_Reduce_scatter_block(sentTo.data(), &due, 1, MPI_INT64_T, MPI_SUM, world().communicator);
    waitUntil(nullptr, [&] {
      progress();
      return received == due && sent.empty();
    });
  }

  void begin(const Site *site, const Suspect &suspect, const ReadTable &table) {
    const ArrayRecord &record = *suspect.record;
    const NodeSet &nodes = suspect.array->nodes().set;
    const Stage stage = planReflect(record.layout, record.node, declaredWidths(record.layout),
                                    Corners::Diagonal, Faces::Exact)
                            .stages.front();
    for (const auto &[node, pieces] : stage.sends)
      if (executingSet().contains(nodes[node]))
        send(nodes[node], pack(suspect, sourcesOf(pieces)));
    for (const auto &[node, pieces] : stage.receives)
      if (executingSet().contains(nodes[node]))
        awaited.insert_or_assign({nodes[node], suspect.key},
                                 HeldCells{site, suspect.array->object.name,
                                           record.layout.sectionOf(record.node), record.elementSize,
                                           table, table.readsOf(suspect.number), pieces,
                                           pack(suspect, targetsOf(pieces))});
  }

  /// Once a neighbour has stayed away, no later check waits at all.
  void awaitComparisons(const Site *site) {
    const double end = now() + secondsToWait;
    waitUntil(site, [&] {
      progress();
      return (awaited.empty() && sent.empty()) || now() >= end;
    });
    if (!awaited.empty())
      secondsToWait = 0;
  }

  std::vector<Suspect> suspects; ///< of the nest that is beginning
  std::thread::id mainThread = std::this_thread::get_id();

private:
  void send(int rank, Message message) {
    auto &[bytes, request] = sent.emplace_back(std::move(message), Request());
    const ByteCount size(static_cast<Index>(bytes.size()));
    MPI_Isend(bytes.data(), size.count(), size.type(), rank, ShadowValuesTag, messageCommunicator(),
              request.out());
    sentTo.resize(world().size);
    ++sentTo[rank];
  }

  bool receive() {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, ShadowValuesTag, messageCommunicator(), &found, &status);
    if (found == 0)
      return false;
    MPI_Count length = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &length);
    auto &[rank, bytes, request] = arriving.emplace_back(status.MPI_SOURCE, length, Request());
    const ByteCount size(length);
    MPI_Irecv(bytes.data(), size.count(), size.type(), rank, ShadowValuesTag, messageCommunicator(),
              request.out());
    return true;
  }

  void progress() {
    sent.remove_if([](auto &message) { return hasCompleted(message.second); });
    while (receive()) {
    }
    for (; !arriving.empty() && hasCompleted(std::get<Request>(arriving.front())); ++received) {
      auto &[rank, bytes, request] = arriving.front();
      std::uint64_t key = 0;
      std::memcpy(&key, bytes.data(), sizeof key);
      arrived[{rank, key}] = std::move(bytes);
      arriving.pop_front();
    }
    for (auto cells = awaited.begin(); cells != awaited.end();) {
      const auto owners = arrived.extract(cells->first);
      if (owners)
        cells->second.compareWith(cells->first.first, owners.mapped());
      cells = owners ? awaited.erase(cells) : std::next(cells);
    }
  }

  double secondsToWait = 1;
  std::map<PeerAndKey, HeldCells> awaited;
  std::map<PeerAndKey, Message> arrived;
  std::list<std::pair<Message, Request>> sent;
  std::list<std::tuple<int, Message, Request>> arriving;
  std::vector<std::int64_t> sentTo; // by rank; empty until something is sent
  std::int64_t received = 0;
};

/// Counts the suspect runs in the site itself. Returns the count if this run is to be verified.
std::optional<std::uintptr_t> countSuspectRun(Site &site) {
  const std::uintptr_t run = reinterpret_cast<std::uintptr_t>(site.cache) + 1;
  site.cache = reinterpret_cast<void *>(run); // NOLINT(performance-no-int-to-ptr)
  return run <= 4 || (run & (run - 1)) == 0 ? std::optional(run) : std::nullopt;
}

/// A nest that updates elements in place may be a stage of a pipeline, whose shadow the program
/// fills with values that the owner has yet to compute, as seen from here. The translator has left
/// out such reads where it is the same name that is written.
bool isWrittenByOtherName(const xmprt_nest_array *first, const xmprt_nest_array *last,
                          const xmprt_nest_array &read) {
  return std::any_of(first, last, [&](const xmprt_nest_array &array) {
    return &array != &read && array.writes != 0 && array.field.data == read.field.data;
  });
}

} // namespace

void startStaleShadowChecks() { startService<Verifier>(); }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

int xmprt_begin_nest(xmprt_site *site, int count, const xmprt_nest_array *arrays) {
  auto *verifier = findService<Verifier>();
  if (!verifier || std::this_thread::get_id() != verifier->mainThread)
    return 0;
  std::vector<Suspect> &suspects = verifier->suspects;
  suspects.clear();
  for (int k = 0; k < count; ++k) {
    const auto &[field, reads, writes] = arrays[k];
    auto &array = static_cast<Array &>(*field.array);
    const void *data = const_cast<const void *>(field.data);
    const ArrayRecord *record = recordOf(data);
    if (record && array.layout && !isMadeFor(*record, array))
      record = adoptStorage(site, array, data);
    if (!record || !array.layout)
      continue;
    ShadowState &shadow = record->shadow;
    shadow.isWrittenByProgram |= (writes & XMPRT_WRITES_SHADOW) != 0;
    if ((reads & ~shadow.filled) != 0 && !shadow.isWrittenByProgram &&
        !isWrittenByOtherName(arrays, arrays + count, arrays[k]))
      suspects.push_back({k, &array, record, shadow.writes});
    if (writes != 0)
      shadow.noteWrite();
  }
  const std::optional<std::uintptr_t> run =
      suspects.empty() ? std::nullopt : countSuspectRun(*site);
  if (!run)
    return 0;
  const std::size_t place = hashCombine(std::hash<std::string_view>()(site->file), site->line);
  for (Suspect &suspect : suspects)
    suspect.key = hashCombine(hashCombine(hashCombine(place, *run), suspect.number), suspect.key);
  return 1;
}

void xmprt_verify_shadows(const xmprt_site *site, const int *table, const xmprt_index *values) {
  runQueue();
  const AtSite at(site);
  auto &verifier = service<Verifier>();
  for (const Suspect &suspect : verifier.suspects)
    verifier.begin(site, suspect, ReadTable(table, values));
  verifier.awaitComparisons(site);
}
