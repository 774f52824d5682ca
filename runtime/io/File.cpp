#include "runtime/io/File.h"

#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/Communicators.h"
#include "runtime/transport/RegionType.h"

#include <cstdio>
#include <filesystem>
#include <random>

namespace penumbra::runtime {
namespace {

void require(int code, std::string_view action) {
  if (code != MPI_SUCCESS)
    throw IoError(fmt::format("cannot {}: {}", action, mpiErrorText(code)));
}

/// Where all nodes can reach it: beside the file, unless they are on one host.
std::string sharedPositionPath(const char *name, Index unique) {
  std::error_code ignored;
  const std::filesystem::path folder =
      world().hostCount == 1 ? P_tmpdir : std::filesystem::absolute(name, ignored).parent_path();
  return folder / fmt::format(".xmp-position-{:x}", unique);
}

Index randomNumber() {
  std::random_device source;
  return std::uniform_int_distribution<Index>()(source);
}

/// A full disk may show only as a short count.
void requireComplete(Flow flow, int code, const MPI_Status &status, int count, MPI_Datatype type) {
  const char *verb = flow == Flow::Read ? "read" : "write";
  require(code, verb);
  MPI_Count itemBytes = 0, moved = 0;
  MPI_Type_size_x(type, &itemBytes);
  MPI_Get_elements_x(&status, type, &moved);
  if (count > 0 && moved != count * itemBytes)
    throw IoError(fmt::format("could {} only {} of {} bytes", verb, moved, count * itemBytes));
}

/// Of the replicas of an element, one writes it.
bool writesItsShare(const ArraySection &section, const NodeSet &nodes) {
  const int node = section.nodeOf(world().rank);
  return node != outside && section.supplier(node, nodes[0], nodes) == world().rank;
}

} // namespace

File::Mode File::parseMode(const char *mode) {
  std::string letters = mode ? mode : "";
  if (const std::size_t binary = letters.find('b', 1); binary != std::string::npos)
    letters.erase(binary, 1);
  for (const char *known : {"r", "r+", "w", "w+", "a", "a+"})
    if (letters == known) {
      const bool both = letters.size() == 2;
      return {both || *known == 'r', both || *known != 'r', *known == 'w', *known == 'a'};
    }
  throw IoError(fmt::format("the mode '{}' is not one of r, r+, w, w+, a and a+", letters));
}

File::File(const char *name, const char *modeText)
    : nodes(executingSet()), communicator(communicatorOf(nodes)) {
  togetherAll([&] {
    mode = parseMode(modeText);
    if (!name || !*name)
      throw IoError("the file has no name");
  });
  // Also for "w" and "a": a collective write may have to read the gaps between its pieces.
  const int access = (mode.writes ? MPI_MODE_RDWR : MPI_MODE_RDONLY) |
                     (mode.truncates || mode.appends ? MPI_MODE_CREATE : 0);
  togetherAll([&] {
    require(MPI_File_open(*communicator, name, access, MPI_INFO_NULL, &handle),
            fmt::format("open '{}'", name));
  });
  try {
    Index oldSize = 0;
    togetherAll([&] { oldSize = size(); });
    oldSize = fromFirstNode(oldSize);
    position = mode.appends && !mode.reads ? oldSize : 0;
    if (mode.truncates && oldSize > 0)
      togetherAll(
          [&] { require(MPI_File_set_size(handle, 0), fmt::format("truncate '{}'", name)); });
  } catch (const IoError &) {
    MPI_File_close(&handle);
    throw;
  }
  shared.emplace(sharedPositionPath(name, fromFirstNode(randomNumber())), position);
}

void File::closeAll() {
  barrier(currentSite(), nodes);
  shared->reset(0, isFirstNode());
  togetherAll([&] { require(MPI_File_close(&handle), "close the file"); });
}

void File::syncAll() {
  barrier(currentSite(), nodes);
  // MPI's rule for making one node's writes visible to another: sync, barrier, sync.
  for (int round = 0; round < 2 && mode.writes; ++round)
    togetherAll([&] { require(MPI_File_sync(handle), "flush the file"); });
}

Index File::fromFirstNode(Index value) const {
  broadcast(currentSite(), nodes, 0, &value, sizeof value);
  return value;
}

Index File::size() const {
  MPI_Offset bytes = 0;
  require(MPI_File_get_size(handle, &bytes), "find the file's size");
  return bytes;
}

void File::showViewAll(Index start, const std::optional<SectionShare> &share) {
  const Datatype tile = share && share->ownBytes() > 0 ? share->fileType() : Datatype();
  togetherAll([&] {
    require(MPI_File_set_view(handle, share ? start : 0, MPI_BYTE,
                              tile.empty() ? MPI_BYTE : tile.get(), "native", MPI_INFO_NULL),
            "set the view");
  });
}

void File::setViewAll(Index start, std::optional<SectionShare> share) {
  togetherAll([&] {
    if (start < 0)
      throw IoError(fmt::format("the displacement {} is negative", start));
  });
  shared->reset(0, isFirstNode());
  showViewAll(start, share);
  displacement = start;
  view = std::move(share);
  position = 0;
}

Index File::positionAt(Index fileOffset) const {
  const Index bytes = std::max<Index>(fileOffset - displacement, 0);
  if (!view)
    return bytes;
  const Index tile = view->sectionBytes();
  return tile == 0 ? 0 : bytes / tile * view->ownBytes() + view->bytesBefore(bytes % tile);
}

Index File::fileOffsetOf(Index viewPosition) const {
  const Index own = view ? view->ownBytes() : 0;
  if (own == 0)
    return displacement + viewPosition;
  Interval open{0, view->sectionBytes()};
  while (!open.empty()) {
    const Index middle = open.begin + open.size() / 2;
    if (view->bytesBefore(middle + 1) > viewPosition % own)
      open.end = middle;
    else
      open.begin = middle + 1;
  }
  return displacement + viewPosition / own * view->sectionBytes() + open.begin;
}

Index File::resolve(Index current, Index offset, int whence) const {
  if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END)
    throw IoError(fmt::format("{} is not one of SEEK_SET, SEEK_CUR and SEEK_END", whence));
  const Index base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? current : positionAt(size());
  Index result = 0;
  if (__builtin_add_overflow(base, offset, &result) || result < 0)
    throw IoError(fmt::format("there is no position {} bytes from position {}", offset, base));
  return result;
}

void File::seek(Index offset, int whence) { position = resolve(position, offset, whence); }

void File::seekShared(Index offset, int whence) {
  shared->update([&](Index &at) { at = resolve(at, offset, whence); });
}

void File::seekSharedAll(Index offset, int whence) {
  barrier(currentSite(), nodes);
  togetherAll([&] {
    if (isFirstNode())
      seekShared(offset, whence);
  });
}

Index File::tellShared() const {
  Index result = 0;
  shared->update([&](const Index &at) { result = fileOffsetOf(at); });
  return result;
}

void File::requireAllowed(Flow flow) const {
  if (!(flow == Flow::Read ? mode.reads : mode.writes))
    throw IoError(
        fmt::format("the file is not open for {}", flow == Flow::Read ? "reading" : "writing"));
}

Index File::movableBytes(Flow flow, Index bytes, Index at) const {
  requireAllowed(flow);
  if (flow == Flow::Read)
    return std::clamp<Index>(positionAt(size()) - at, 0, bytes);
  if (bytes > 0 && view && view->ownBytes() == 0)
    throw IoError(fmt::format("cannot write {} bytes: this node owns nothing of the view", bytes));
  return bytes;
}

Index File::transferAt(Flow flow, Buffer buffer, Index &at) {
  if (appends(flow))
    at = positionAt(size());
  const Index length = movableBytes(flow, buffer.bytes, at);
  if (length == 0)
    return 0;
  const ByteCount bytes(length);
  MPI_Status status;
  const int code = flow == Flow::Read ? MPI_File_read_at(handle, mpiOffsetOf(at), buffer.data,
                                                         bytes.count(), bytes.type(), &status)
                                      : MPI_File_write_at(handle, mpiOffsetOf(at), buffer.data,
                                                          bytes.count(), bytes.type(), &status);
  requireComplete(flow, code, status, bytes.count(), bytes.type());
  at += length;
  return length;
}

Index File::transfer(Flow flow, Buffer buffer) {
  if (!appends(flow))
    return transferAt(flow, buffer, position);
  Index moved = 0; // the shared position's lock keeps two nodes from finding the same end
  shared->update([&](const Index &) { moved = transferAt(flow, buffer, position); });
  return moved;
}

Index File::transferShared(Flow flow, Buffer buffer) {
  if (view)
    throw IoError("the shared position cannot be used until the view is cleared");
  Index moved = 0;
  shared->update([&](Index &at) { moved = transferAt(flow, buffer, at); });
  return moved;
}

void File::moveAll(Flow flow, Index mpiOffset, void *data, int count, MPI_Datatype type) {
  togetherAll([&] {
    MPI_Status status;
    const int code = flow == Flow::Read
                         ? MPI_File_read_at_all(handle, mpiOffset, data, count, type, &status)
                         : MPI_File_write_at_all(handle, mpiOffset, data, count, type, &status);
    requireComplete(flow, code, status, count, type);
  });
}

Index File::transferAll(Flow flow, Buffer buffer) {
  barrier(currentSite(), nodes); // the size must include every node's earlier writes
  Index length = 0;
  togetherAll([&] {
    if (appends(flow))
      position = positionAt(size());
    length = movableBytes(flow, buffer.bytes, position);
  });
  const ByteCount bytes(length);
  moveAll(flow, mpiOffsetOf(position), buffer.data, bytes.count(), bytes.type());
  position += length;
  return length;
}

void File::checkSectionTransfer(Flow flow, const SectionShare &share, Index start) const {
  const ArraySection &section = share.section();
  const int absent =
      flow == Flow::Read ? section.ownerOutside(nodes) : section.soleOwnerOutside(nodes);
  if (absent != NodeSet::absent)
    throw IoError(
        fmt::format("rank {} owns part of the section but did not open the file", absent));
  if (view && (view->section().layout.withoutShadow() != section.layout.withoutShadow() ||
               view->section().slices != section.slices))
    throw IoError("the array is not mapped like the one that the view was set for");
  const Index wanted = view ? share.ownBytes() : share.sectionBytes();
  if (const Index there = movableBytes(flow, wanted, start); there < wanted)
    throw IoError(fmt::format("the file ends after {} of the section's {} bytes", there, wanted));
}

Index File::transferSectionAll(Flow flow, const SectionShare &share, void *storage) {
  barrier(currentSite(), nodes);
  Index start = view ? position : fromFirstNode(position);
  togetherAll([&] {
    if (appends(flow))
      start = positionAt(size());
    checkSectionTransfer(flow, share, start);
  });

  const bool moves =
      share.ownBytes() > 0 && (flow == Flow::Read || writesItsShare(share.section(), nodes));
  const Datatype memory = moves ? share.memoryType() : Datatype();
  const auto moveFrom = [&](Index mpiOffset) {
    moveAll(flow, mpiOffset, storage, moves ? 1 : 0, moves ? memory.get() : MPI_BYTE);
  };
  if (view) {
    moveFrom(start);
    position = start + share.ownBytes();
  } else {
    showViewAll(displacement + start, share);
    try {
      moveFrom(0);
    } catch (const IoError &) {
      showViewAll(0, std::nullopt);
      throw;
    }
    showViewAll(0, std::nullopt);
    position = start + share.sectionBytes();
  }
  return moves ? share.ownBytes() : 0;
}

} // namespace penumbra::runtime
