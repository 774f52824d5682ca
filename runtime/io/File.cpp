#include "runtime/io/File.h"

#include <cstdio>
#include <filesystem>
#include <map>
#include <random>

namespace penumbra::runtime {
namespace {

using Access = SharedFile::Access;

/// The array that the nodes' buffers make up, if each holds its share of a view with steps of 1.
DistributedArray arrayOfBuffers(const ArrayRange &view, std::byte *buffer) {
  std::vector<Alignment> alignments;
  for (int d = 0; d < view.array.rank(); ++d) {
    Alignment &alignment = alignments.emplace_back(view.array.layout.dimension(d).alignment());
    alignment.extent = view.section.triplets[d].count;
    alignment.offset += alignment.templateAxis == noAxis ? 0 : view.section.triplets[d].first;
  }
  return {"buffer",
          view.array.layout.companion(alignments),
          view.array.slices,
          view.array.element,
          buffer,
          {}};
}

bool hasUnitSteps(const ArraySection &section) {
  return std::all_of(section.triplets.begin(), section.triplets.end(),
                     [](Triplet triplet) { return triplet.step == 1; });
}

} // namespace

File::Mode File::parseModeAll(std::string letters) {
  if (const std::size_t binary = letters.find('b', 1); binary != std::string::npos)
    letters.erase(binary, 1);
  const std::map<std::string, Mode> modes{
      {"r", {Access::Read, true}},     {"r+", {Access::Update, true}},
      {"w", {Access::Replace, false}}, {"w+", {Access::Replace, true}},
      {"a", {Access::Append, false}},  {"a+", {Access::Append, true}}};
  together(executingSet(), [&] {
    if (modes.count(letters) == 0)
      throw IoError(fmt::format("the mode '{}' is not one of r, r+, w, w+, a and a+", letters));
  });
  return modes.at(letters);
}

File::File(const std::string &path, const std::string &modeText)
    : mode(parseModeAll(modeText)), file(path, mode.access, draftSuffix),
      shared(startPositionsAll()) {}

SharedPosition File::startPositionsAll() {
  if (mode.access == Access::Append && !mode.reads) {
    file.onFirstNodeAll([&] { position = file.size(); });
    position = file.fromFirstNodeAll(position);
  }
  // Where all nodes can reach it: beside the file, unless they are on one host.
  std::error_code ignored;
  const std::filesystem::path directory =
      world().hostCount == 1 ? P_tmpdir
                             : std::filesystem::absolute(file.path(), ignored).parent_path();
  std::random_device source;
  const Index unique = file.fromFirstNodeAll(std::uniform_int_distribution<Index>()(source));
  return {directory / fmt::format(".xmp-position-{:x}", unique), position};
}

void File::closeAll() {
  barrier(currentSite(), file.nodes());
  shared.reset(file.isFirstNode());
  file.closeAll();
}

void File::closeAtExitAll(std::optional<int> exitStatus) {
  if (allAgree(currentSite(), file.nodes(), exitStatus == 0) || !file.replacesData())
    return closeAll();
  shared.reset(file.isFirstNode());
  try {
    file.syncAll();
  } catch (const IoError &) {
    file.abandon();
    throw;
  }
  if (allAgree(currentSite(), file.nodes(), exitStatus.value_or(0) == 0))
    return file.commitIfProcessSucceeds();
  file.onFirstNodeAll([] {
    throw IoError(fmt::format("the program failed before closing it, so the old file is kept; what "
                              "was written is in the file that ends in {}",
                              draftSuffix));
  });
}

void File::setViewAll(Index start, std::optional<ArrayRange> selection) {
  file.togetherAll([&] {
    if (start < 0)
      throw IoError(fmt::format("the displacement {} is negative", start));
  });
  shared.reset(file.isFirstNode());
  barrier(currentSite(), file.nodes());
  displacement = start;
  view = std::move(selection);
  position = 0;
}

Index File::positionAt(Index fileOffset) const {
  const Index bytes = std::max<Index>(fileOffset - displacement, 0);
  if (!view)
    return bytes;
  const FileShare &share = view->share;
  const Index period = share.sectionBytes();
  return period == 0 ? 0 : bytes / period * share.ownBytes() + share.positionAt(bytes % period);
}

Index File::fileOffsetOf(Index viewPosition) const {
  const Index own = view ? view->share.ownBytes() : 0;
  if (own == 0)
    return displacement + viewPosition;
  return displacement + viewPosition / own * view->share.sectionBytes() +
         view->share.offsetOf(viewPosition % own);
}

Index File::resolve(Index current, Index offset, int whence) const {
  if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END)
    throw IoError(fmt::format("{} is not one of SEEK_SET, SEEK_CUR and SEEK_END", whence));
  const Index base = whence == SEEK_SET   ? 0
                     : whence == SEEK_CUR ? current
                                          : positionAt(file.size());
  Index result = 0;
  if (__builtin_add_overflow(base, offset, &result) || result < 0)
    throw IoError(fmt::format("there is no position {} bytes from position {}", offset, base));
  return result;
}

void File::seekShared(Index offset, int whence) {
  shared.update([&](Index &at) { at = resolve(at, offset, whence); });
}

void File::seekSharedAll(Index offset, int whence) {
  barrier(currentSite(), file.nodes());
  file.onFirstNodeAll([&] { seekShared(offset, whence); });
}

Index File::tellShared() const {
  Index result = 0;
  shared.update([&](const Index &at) { result = fileOffsetOf(at); });
  return result;
}

Index File::movableBytes(Flow flow, Index bytes, Index at) const {
  if (flow == Flow::Read ? !mode.reads : mode.access == Access::Read)
    throw IoError(fmt::format("it is not open for {}", flow == Flow::Read ? "reading" : "writing"));
  if (flow == Flow::Read)
    return std::clamp<Index>(positionAt(file.size()) - at, 0, bytes);
  if (bytes > 0 && view && view->share.ownBytes() == 0)
    throw IoError(fmt::format("cannot write {} bytes: this node owns nothing of the view", bytes));
  if (at > positionAt(std::numeric_limits<Index>::max() / 2) - bytes && bytes > 0)
    throw IoError(fmt::format("no file has room for {} bytes at position {}", bytes, at));
  return bytes;
}

RunTransfer File::runsFrom(Flow flow, Index fileOffset) {
  return [this, flow, fileOffset](std::byte *data, Interval run) {
    file.transfer(flow, data, run.shifted(fileOffset));
  };
}

void File::moveThroughView(Flow flow, UserBytes buffer, Index at) {
  if (!view && buffer.bytes > 0)
    return runsFrom(flow, displacement)(buffer.data, {at, at + buffer.bytes});
  for (Index done = 0, bytes = 0; done < buffer.bytes; done += bytes) {
    const FileShare &share = view->share;
    const Index first = (at + done) % share.ownBytes();
    const RunTransfer runs =
        runsFrom(flow, displacement + (at + done) / share.ownBytes() * share.sectionBytes());
    bytes = std::min(buffer.bytes - done, share.ownBytes() - first);
    if (flow == Flow::Read)
      share.readSieving(buffer.data + done, {first, first + bytes}, runs);
    else
      share.forEachRun(buffer.data + done, {first, first + bytes}, runs);
  }
}

void File::undoingAppendAll(Flow flow, Index end, const std::function<void()> &write) {
  try {
    write();
  } catch (const IoError &) {
    if (appends(flow))
      file.onFirstNodeAll([&] { file.posix().resize(fileOffsetOf(end)); });
    throw;
  }
}

Index File::transferAt(Flow flow, UserBytes buffer, Index &at) {
  if (appends(flow))
    at = positionAt(file.size());
  buffer.bytes = movableBytes(flow, buffer.bytes, at);
  try {
    moveThroughView(flow, buffer, at);
  } catch (const IoError &) {
    if (appends(flow))
      file.posix().resize(fileOffsetOf(at));
    throw;
  }
  at += buffer.bytes;
  return buffer.bytes;
}

Index File::transferAlone(Flow flow, UserBytes buffer, bool atShared) {
  Index moved = 0;
  try {
    shared.update([&](Index &at) { moved = transferAt(flow, buffer, atShared ? at : position); });
  } catch (const IoError &) {
    if (flow == Flow::Write && mode.access != Access::Read)
      file.noteFailedWrite(); // the position's own file may have failed
    throw;
  }
  return moved;
}

Index File::transfer(Flow flow, UserBytes buffer) {
  // Two nodes that append must not find the same end.
  return appends(flow) ? transferAlone(flow, buffer, false) : transferAt(flow, buffer, position);
}

Index File::transferShared(Flow flow, UserBytes buffer) {
  if (view)
    throw IoError("the shared position cannot be used until the view is cleared");
  return transferAlone(flow, buffer, true);
}

std::optional<Index> File::commonRepetitionAll(bool movesOne) const {
  constexpr Index most = std::numeric_limits<Index>::max();
  const Index own = view->share.ownBytes();
  std::array<Index, 2> bounds{-most, -most}; // the highest number, and the lowest one negated
  if (own > 0)
    bounds = {position / own, -(position / own)};
  if (!movesOne || (own > 0 && position % own != 0))
    bounds = {most, most};
  allReduce(currentSite(), file.nodes(), bounds.data(), bounds.size(), XMPRT_INT64, XMPRT_MAX);
  if (bounds[0] != -bounds[1])
    return std::nullopt;
  return displacement + bounds[0] * view->share.sectionBytes();
}

Index File::transferAll(Flow flow, UserBytes buffer) {
  barrier(currentSite(), file.nodes()); // the size must include every node's earlier writes
  file.togetherAll([&] {
    if (appends(flow))
      position = positionAt(file.size());
    buffer.bytes = movableBytes(flow, buffer.bytes, position);
  });
  const bool isWholeShare = view && buffer.bytes == view->share.ownBytes() &&
                            hasUnitSteps(view->section) &&
                            view->section.ownerOutside(file.nodes()) == NodeSet::absent;
  if (const auto start = view ? commonRepetitionAll(isWholeShare) : std::nullopt) {
    const DistributedArray array = arrayOfBuffers(*view, buffer.data);
    transferSectionAll(file.nodes(), flow, array, array.whole(), runsFrom(flow, *start));
  } else {
    undoingAppendAll(flow, position,
                     [&] { file.togetherAll([&] { moveThroughView(flow, buffer, position); }); });
  }
  position += buffer.bytes;
  return buffer.bytes;
}

void File::checkSelection(Flow flow, const ArrayRange &selection, Index start) const {
  const auto &[array, section, share] = selection;
  const int absent = flow == Flow::Read ? section.ownerOutside(file.nodes())
                                        : section.soleOwnerOutside(file.nodes());
  if (absent != NodeSet::absent)
    throw IoError(fmt::format("rank {} owns part of the section but did not open it", absent));
  if (view && (view->array.layout.withoutShadow() != array.layout.withoutShadow() ||
               view->array.slices != array.slices))
    throw IoError("the array is not mapped like the one that the view was set for");
  const Index wanted = view ? share.ownBytes() : share.sectionBytes();
  if (const Index there = movableBytes(flow, wanted, start); there < wanted)
    throw IoError(fmt::format("the file ends after {} of the section's {} bytes", there, wanted));
}

Index File::transferSelectionAll(Flow flow, const ArrayRange &selection) {
  const FileShare &share = selection.share;
  barrier(currentSite(), file.nodes());
  Index start = view ? position : file.fromFirstNodeAll(position);
  file.togetherAll([&] {
    if (appends(flow))
      start = positionAt(file.size());
    checkSelection(flow, selection, start);
  });

  const bool moves = movesItsShare(flow, selection.section, file.nodes());
  const std::optional<Index> offset =
      view ? commonRepetitionAll(selection.section.triplets == view->section.triplets &&
                                 selection.array.element.size == view->array.element.size)
           : displacement + start;
  if (offset) {
    undoingAppendAll(flow, start, [&] {
      transferSectionAll(file.nodes(), flow, selection.array, selection.section,
                         runsFrom(flow, *offset));
    });
  } else {
    file.togetherAll([&] {
      if (moves)
        share.withPacked(flow, selection.array.data, [&](std::byte *packed) {
          moveThroughView(flow, {packed, share.ownBytes()}, start);
        });
    });
  }
  position = start + (view ? share.ownBytes() : share.sectionBytes());
  return moves ? share.ownBytes() : 0;
}

} // namespace penumbra::runtime
