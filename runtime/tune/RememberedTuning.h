// XMP_TUNING=FILE: the tuners' choices, kept from one run to the next.
//
// Rank 0 reads the file at the start and broadcasts this job's entries. They do not change during
// the run, so ranks that ask the same question get the same answer. At the end rank 0 adds the new
// choices of all ranks to what the file holds by then, under a lock.
//
// Trouble with the file costs one warning and some trials, and never ends the job.
#pragma once

#include "runtime/tune/TuningFile.h"

#include <optional>

namespace penumbra::runtime {

/// The service, which saves the new choices when it stops.
class RememberedTuning;

/// Collective. Does nothing unless XMP_TUNING is set.
void startRememberedTuning();

/// An earlier run's choice, as a position among the question's candidates.
std::optional<int> recallChoice(const TuningQuestion &question);
/// For later runs.
void rememberChoice(const TuningQuestion &question, int candidate);

} // namespace penumbra::runtime
