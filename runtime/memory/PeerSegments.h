// How SharedMemory.cpp connects the segments of one host. Internal to this folder; nothing is
// collective.
#pragma once

#include <cstdint>

namespace penumbra::runtime {

/// What another process needs to open a segment, and to be sure that it opened the right one.
struct SegmentName {
  std::int64_t process = 0;
  std::int64_t descriptor = -1;
  std::uint64_t device = 0, inode = 0;
};

/// Makes this process's segment unless it has one. These two throw std::system_error.
SegmentName createOwnSegment();
/// Checks that the segment of `rank` can be opened. It is mapped only when first used.
void addPeerSegment(int rank, const SegmentName &name);

/// Unmaps the segments of all peers.
void dropPeerSegments();

} // namespace penumbra::runtime
