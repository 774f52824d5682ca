#include "runtime/safety/Verifier.h"

#include "runtime/base/Progress.h"
#include "runtime/copy/Copy.h"
#include "runtime/onesided/Striding.h"
#include "runtime/plan/HaloPlan.h"
#include "runtime/transport/RegionType.h"

#include <cstring>

namespace penumbra::runtime {
namespace {

using Read = ReadTable::Read;

constexpr double secondsToWait = 1;
constexpr int mostTimesLate = 3;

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

} // namespace

std::vector<StaleCell> HeldCells::staleCells() const {
  std::vector<StaleCell> cells;
  if (owners.size() != held.size() || owners == held)
    return cells;
  Index at = sizeof(std::uint64_t);
  for (const Piece &piece : pieces)
    forEachPair(piece, [&](Index /*source*/, Index offset) {
      if (std::memcmp(&held[at], &owners[at], array.elementSize) != 0)
        cells.push_back({&array, offset, owner, &held[at], &owners[at]});
      at += array.elementSize;
    });
  return cells;
}

Verifier::~Verifier() {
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

void Verifier::verify(const Site *site, const std::vector<Suspect> &suspects,
                      const ReadTable &table) {
  progress();
  differing.clear(); // a node outside a task has left them
  // A neighbour whose last values are still missing may never come here.
  const bool waits = awaited.empty() && timesLate < mostTimesLate;
  for (const Suspect &suspect : suspects)
    begin(site, suspect, table);
  const double end = now() + (waits ? secondsToWait : 0);
  waitUntil(site, [&] {
    progress();
    return (awaited.empty() && sent.empty()) || now() >= end;
  });
  timesLate += waits && !awaited.empty() ? 1 : 0;
  for (auto &[from, cells] : awaited)
    cells.needsRerun = false;
}

bool Verifier::isExempt(const Layout &layout) const {
  return std::find(exempted.begin(), exempted.end(), layout) != exempted.end();
}

void Verifier::exempt(const Layout &layout) {
  if (!isExempt(layout))
    exempted.push_back(layout);
}

void Verifier::begin(const Site *site, const Suspect &suspect, const ReadTable &table) {
  const ArrayRecord &record = *suspect.record;
  const NodeSet &nodes = record.nodes;
  const Stage stage = planReflect(record.layout, record.node, declaredWidths(record.layout),
                                  Corners::Diagonal, Faces::Exact)
                          .stages.front();
  for (const auto &[node, pieces] : stage.sends)
    if (executingSet().contains(nodes[node]))
      send(nodes[node], pack(suspect, sourcesOf(pieces)));
  if (isExempt(record.layout))
    return;
  for (const auto &[node, pieces] : stage.receives)
    if (executingSet().contains(nodes[node]))
      awaited.insert_or_assign({nodes[node], suspect.key},
                               HeldCells{site,
                                         StoredArray(record, suspect.name),
                                         nodes[node],
                                         table,
                                         table.readsOf(suspect.number),
                                         suspect.needsRerun,
                                         pieces,
                                         pack(suspect, targetsOf(pieces)),
                                         {}});
}

void Verifier::send(int rank, Message message) {
  auto &[bytes, request] = sent.emplace_back(std::move(message), Request());
  const ByteCount size(static_cast<Index>(bytes.size()));
  MPI_Isend(bytes.data(), size.count(), size.type(), rank, ShadowValuesTag, messageCommunicator(),
            request.out());
  sentTo.resize(world().size);
  ++sentTo[rank];
}

bool Verifier::receive() {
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

void Verifier::compare(HeldCells cells) {
  const std::vector<StaleCell> stale = cells.staleCells();
  for (const StaleCell &cell : stale)
    for (const Read &read : cells.reads)
      if (!areEqual(read, cell.held + read.offset, cell.owners + read.offset) &&
          cells.table.reaches(read, cells.array.indicesAt(cell.offset)))
        failOnStaleCell(cells.site, cell);
  if (cells.needsRerun && !stale.empty())
    differing.push_back(std::move(cells));
}

void Verifier::progress() {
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
    if (owners) {
      cells->second.owners = std::move(owners.mapped());
      compare(std::move(cells->second));
    }
    cells = owners ? awaited.erase(cells) : std::next(cells);
  }
}

} // namespace penumbra::runtime
