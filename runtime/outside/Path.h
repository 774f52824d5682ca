// The path that this rank has taken through the program, as a running hash.
//
// Ranks that part ways, say over a pointer's value, usually find out at their next shared call,
// whose message carries rank 0's hash. But they may also wait for each other in different
// operations, and then no message arrives. So a rank that has been stuck for a second tells its two
// neighbours where it stands, and whichever of a pair has come further compares that with its own
// history.
#pragma once

#include <cstdint>
#include <string_view>

namespace penumbra::runtime {

/// Both are collective. The second returns when all ranks have come.
void startWatchingPaths();
void stopWatchingPaths();

/// Of all that notePassed has been given.
std::uint64_t pathHash();

/// Counts a call in a parallel region, where only the number is the same on all ranks.
void noteUnorderedCall();

[[noreturn]] void failForPartingWays(std::string_view evidence);

} // namespace penumbra::runtime
