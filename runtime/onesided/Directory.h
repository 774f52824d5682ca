// Lets a rank find another rank's storage without that rank's help, by a key that both can compute.
//
// The program orders a lookup after the publication, as it orders the access itself: by a barrier.
// Only startDirectory is collective.
#pragma once

#include "runtime/onesided/OneSided.h"

namespace penumbra::runtime {

/// For programs that access arrays remotely. Also starts the one-sided layer.
void startDirectory();

/// Makes `data` the meaning of `key` on this rank, hiding any earlier meaning until it is
/// withdrawn. Both do nothing unless the directory was started.
void publishStorage(std::uint64_t key, const void *data);
void withdrawStorage(std::uint64_t key, const void *data);

/// What `rank` has published under `key`.
std::optional<RemoteAddress> findRemoteStorage(int rank, std::uint64_t key);

} // namespace penumbra::runtime
