#include "runtime/memory/Segment.h"

#include "runtime/memory/PeerSegments.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fmt/core.h>
#include <map>
#include <system_error>
#include <utility>
#include <vector>

namespace penumbra::runtime {
namespace {

/// An entry of the list on a segment's first page. Those not yet in use are zero.
struct ListedSlab {
  SharedOffset offset;
  std::uint64_t bytes;
};
using SlabList = std::array<ListedSlab, slabLimit>;

struct PeerSegment {
  SegmentName name;
  std::vector<SegmentSlab> mapped;
};

int ownDescriptor = -1;

// Never destroyed: the runtime may stop from an exit handler.
std::map<int, PeerSegment> &peers() {
  static auto *const segments = new std::map<int, PeerSegment>;
  return *segments;
}

/// An open segment. Peers hold it only while they map it, since a host may have more ranks than a
/// process may have files.
class OpenSegment {
public:
  explicit OpenSegment(const SegmentName &name)
      : path(fmt::format("/proc/{}/fd/{}", name.process, name.descriptor)) {
    // In another PID namespace the path names some other file, which must not even be opened.
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
      return;
    if (status.st_dev == name.device && status.st_ino == name.inode)
      descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
    else
      errno = ESTALE;
  }
  OpenSegment(const OpenSegment &) = delete;
  OpenSegment &operator=(const OpenSegment &) = delete;
  ~OpenSegment() {
    if (descriptor >= 0)
      close(descriptor);
  }

  std::string path;
  int descriptor = -1;
};

SlabList slabsOf(int descriptor) {
  SlabList list{};
  return pread(descriptor, list.data(), sizeof list, 0) < 0 ? SlabList{} : list;
}

SegmentSlab mapPeerSlabAround(const SegmentName &name, SharedOffset offset) {
  const OpenSegment segment(name);
  for (const ListedSlab slab : slabsOf(segment.descriptor)) {
    if (offset - slab.offset >= slab.bytes)
      continue;
    // Only the edges of a peer's arrays are read. In line with the peer's huge pages, each touch
    // would add a whole one to the resident size of this process.
    std::byte *base = mapAligned(slab.bytes, segment.descriptor, slab.offset, hugePageSize / 2);
    if (base)
      madvise(base, slab.bytes, MADV_DONTDUMP);
    return {{base, slab.bytes}, slab.offset};
  }
  return {};
}

} // namespace

// The file is made to cover the slab at once: a network card cannot register pages past its end.
SegmentSlab growSegment(std::size_t bytes) {
  ListedSlab added{hugePageSize, bytes};
  off_t entry = 0;
  for (const ListedSlab slab : slabsOf(ownDescriptor))
    if (slab.bytes != 0) {
      added.offset = roundUp(slab.offset + slab.bytes, hugePageSize);
      entry += sizeof slab;
    }
  const std::uint64_t end = added.offset + bytes;
  if (!fileMayReach(end) || ftruncate(ownDescriptor, static_cast<off_t>(end)) != 0)
    return {};
  std::byte *base = mapAligned(bytes, ownDescriptor, added.offset);
  if (base && pwrite(ownDescriptor, &added, sizeof added, entry) != sizeof added)
    munmap(std::exchange(base, nullptr), bytes);
  return {{base, bytes}, added.offset};
}

bool reserveInSegment(SharedOffset offset, std::size_t bytes) {
  if (!fileMayReach(offset + bytes))
    return false;
  while (fallocate(ownDescriptor, 0, static_cast<off_t>(offset), static_cast<off_t>(bytes)) != 0)
    if (errno != EINTR)
      return false;
  return true;
}

int ownSegment() { return ownDescriptor; }

SegmentName createOwnSegment() {
  if (ownDescriptor < 0)
    ownDescriptor = memfd_create("penumbra", MFD_CLOEXEC);
  struct stat status{};
  if (ownDescriptor < 0 || fstat(ownDescriptor, &status) != 0)
    throw std::system_error(errno, std::generic_category(), "memfd_create");
  return {getpid(), ownDescriptor, status.st_dev, status.st_ino};
}

void addPeerSegment(int rank, const SegmentName &name) {
  const OpenSegment segment(name);
  if (segment.descriptor < 0)
    throw std::system_error(errno, std::generic_category(), segment.path);
  peers()[rank].name = name;
}

std::byte *peerAddress(int rank, SharedOffset offset) {
  const auto peer = peers().find(rank);
  if (peer == peers().end() || offset == notShared)
    return nullptr;
  for (const SegmentSlab &slab : peer->second.mapped)
    if (offset - slab.offset < slab.range.bytes)
      return slab.range.base + (offset - slab.offset);
  const SegmentSlab slab = mapPeerSlabAround(peer->second.name, offset);
  if (!slab.range.base)
    return nullptr;
  peer->second.mapped.push_back(slab);
  return slab.range.base + (offset - slab.offset);
}

void forgetPeerPages() {
  for (const auto &[rank, peer] : peers())
    for (const SegmentSlab &slab : peer.mapped)
      madvise(slab.range.base, slab.range.bytes, MADV_DONTNEED);
}

void dropPeerSegments() {
  for (const auto &[rank, peer] : peers())
    for (const SegmentSlab &slab : peer.mapped)
      munmap(slab.range.base, slab.range.bytes);
  peers().clear();
}

} // namespace penumbra::runtime
