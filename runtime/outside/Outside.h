// Under -fxmp-parallelize every rank runs the whole program, yet the world must see one process.
//
//   the program, or one of its libraries
//        | calls fopen, stat, time ...       Imports.h points these calls at Replacements.h
//        v
//   rank 0 makes the real call ---- result, output arguments, errno ----> the others (SharedCall.h)
//
// The C library, MPI, OpenMP and this runtime keep their real calls. On one rank only the clocks
// are replaced. All ranks must hold the same values, pointers aside, when they call a library.
#pragma once

#include <cstdint>

namespace penumbra::runtime {

/// If set, this is called first by every call that the ranks make together and by every clock, the
/// end of the program included. Never inside a parallel region, and never from within itself. It
/// may be collective. It may come in the middle of a library function: fwrite flushes as it copies.
extern void (*beforeOutsideCall)();

/// Adds to the running hash by which ranks notice that they have parted ways. All ranks must pass
/// the same values in the same order, outside parallel regions. A wait that comes after a
/// difference ends the job within seconds, so call this before any exchange.
void notePassed(std::uint64_t value);

/// Collective. `end` stops XMP and MPI, for a program that aborts or calls _exit.
void startSharingOutside(void (*end)(int status));

/// Collective. Flushes the program's streams. Afterwards this thread's calls are real ones again.
void stopSharingOutside(int status);

} // namespace penumbra::runtime
