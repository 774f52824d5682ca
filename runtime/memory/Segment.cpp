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

namespace penumbra::runtime {
namespace {

struct PeerSegment {
  SegmentName name;
  std::array<std::byte *, slabLimit> slabs{};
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

/// Maps a slab `skew` bytes past the border of a huge page.
std::byte *mapSkewed(int descriptor, int slab, std::size_t skew) {
  constexpr std::size_t alignment = slabSpan(0);
  constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  const std::size_t bytes = slabSpan(slab);
  void *reserved = mmap(nullptr, bytes + alignment, PROT_NONE, anonymous, -1, 0);
  if (reserved == MAP_FAILED)
    return nullptr;
  const std::size_t lead = (skew - reinterpret_cast<std::uintptr_t>(reserved)) % alignment;
  std::byte *base = static_cast<std::byte *>(reserved) + lead;
  const int flags = MAP_FIXED | (descriptor < 0 ? anonymous : MAP_SHARED);
  const auto offset = static_cast<off_t>(descriptor < 0 ? 0 : slabSpan(slab));
  if (mmap(base, bytes, PROT_READ | PROT_WRITE, flags, descriptor, offset) != MAP_FAILED)
    return base;
  munmap(reserved, bytes + alignment);
  return nullptr;
}

// Only the edges of a peer's arrays are read. In line with the peer's huge pages, each touch would
// add a whole one to the resident size of this process.
std::byte *mapPeerSlab(const SegmentName &name, int slab) {
  const OpenSegment segment(name);
  if (segment.descriptor < 0)
    return nullptr;
  std::byte *base = mapSkewed(segment.descriptor, slab, slabSpan(0) / 2);
  if (base)
    madvise(base, slabSpan(slab), MADV_DONTDUMP);
  return base;
}

} // namespace

std::byte *mapSlab(int descriptor, int slab) { return mapSkewed(descriptor, slab, 0); }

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
  const int slab = slabOf(offset);
  std::byte *&base = peer->second.slabs[slab];
  if (!base)
    base = mapPeerSlab(peer->second.name, slab);
  return base ? base + (offset - slabSpan(slab)) : nullptr;
}

void forgetPeerPages() {
  for (const auto &[rank, peer] : peers())
    for (int slab = 0; slab < slabLimit; ++slab)
      if (peer.slabs[slab])
        madvise(peer.slabs[slab], slabSpan(slab), MADV_DONTNEED);
}

void dropPeerSegments() {
  for (const auto &[rank, peer] : peers())
    for (int slab = 0; slab < slabLimit; ++slab)
      if (peer.slabs[slab])
        munmap(peer.slabs[slab], slabSpan(slab));
  peers().clear();
}

} // namespace penumbra::runtime
