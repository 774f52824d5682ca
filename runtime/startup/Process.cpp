// Who starts and ends XMP and MPI in a process: the wrapper of main, or the program by xmp_init.
#include "runtime/base/Settings.h"
#include "runtime/base/Startup.h"
#include "runtime/base/World.h"
#include "runtime/onesided/LazyAccess.h"
#include "runtime/outside/Outside.h"
#include "runtime/startup/Lifetime.h"
#include "runtime/transport/Messaging.h"
#include "xmp.h"

#include <cstdio>
#include <cstdlib>
#include <strings.h>
#include <unistd.h>

using namespace penumbra::runtime;

namespace {

/// The process that must end MPI when it exits; not a child that it has forked.
pid_t owner = 0;
bool returnedFromMain = false;
/// Linked with -fxmp-parallelize. Its destructors still need XMP, so no exit handler ends that.
bool isSerialProgram = false;
int serialExitStatus = 0;

bool mpiHasStarted() {
  int initialized = 0;
  MPI_Initialized(&initialized);
  return initialized != 0;
}

bool mpiHasEnded() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

bool xmpSpansJob() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return isRunning() && world().size == size;
}

void endProcess(int status, void * /*unused*/) {
  // OpenSHMEM's exit handler comes next, and would have a child of fork act as its parent.
  if (getpid() != owner && shmemIsRunning()) {
    std::fflush(nullptr);
    std::_Exit(status);
  }
  if (getpid() != owner || !mpiHasStarted() || mpiHasEnded())
    return;
  // After a failure, MPI_Finalize is safe only if stop() has seen every rank arrive. Leaving
  // without it makes the launcher end the job.
  const bool finalize = status == 0 || xmpSpansJob();
  stop({returnedFromMain ? Departure::Cause::ReturnFromMain : Departure::Cause::Exit, status});
  if (finalize)
    finalizeLibraries();
}

/// Registered before the program's own exit handlers, so it runs after them.
void endWithProcess() {
  if (std::exchange(owner, getpid()) == 0 && !isSerialProgram)
    on_exit(endProcess, nullptr);
}

/// OpenSHMEM ends itself and MPI from an exit handler, before which XMP must have ended.
void startXmp(MPI_Comm communicator) {
  const bool hadShmem = shmemIsRunning();
  start(communicator);
  if (shmemIsRunning() && !hadShmem) {
    owner = getpid();
    on_exit(endProcess, nullptr);
  }
}

constexpr const char *threadLevelSetting = "XMP_THREAD_LEVEL";

void startOwnMpi(int *argc, char ***argv) {
  if (mpiHasStarted())
    return;
  const std::optional<std::string> level = textSetting(threadLevelSetting);
  const bool multiple = level && strcasecmp(level->c_str(), "multiple") == 0;
  startMpi(argc, argv, multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED);
  endWithProcess();
  if (level) // only now can the ranks leave the report of a mistake to one of them
    parseChoice(threadLevelSetting, *level, {"serialized", "multiple"});
}

void requireOneKindOfProgram() {
  if (isSerialProgram && Runtime::instance().hasXmpFiles)
    fail(nullptr, "the program was linked with -fxmp-parallelize, but one of its files uses XMP "
                  "or has 'void main', and was compiled without");
  if (!isSerialProgram && (programNeeds() & XMPRT_NEEDS_SERIAL))
    fail(nullptr, "a file of the program was compiled with -fxmp-parallelize, so the program must "
                  "be linked with -fxmp-parallelize too");
}

/// The status is rank 0's alone: a launcher that saw it from another rank would kill rank 0, which
/// may have more to write.
void endSerialProgram(int status) {
  const bool goesOn = world().rank == 0;
  endProcess(status, nullptr);
  if (!goesOn)
    std::_Exit(0);
}

} // namespace

void xmprt_begin_serial_program(int argc, char **argv) {
  isSerialProgram = true;
  Runtime::instance().needs |= XMPRT_NEEDS_SERIAL;
  std::fflush(nullptr);
  startOwnMpi(&argc, &argv);
  startXmp(MPI_COMM_WORLD);
  on_exit([](int status, void *) { serialExitStatus = status; }, nullptr);
  startSharingOutside(endSerialProgram);
}

void xmprt_end_serial_program() {
  stopSharingOutside(serialExitStatus);
  endSerialProgram(serialExitStatus);
}

void xmprt_enter_main(int *argc, char ***argv) {
  startOwnMpi(argc, argv);
  requireOneKindOfProgram();
  if (!isRunning())
    startXmp(MPI_COMM_WORLD);
}

void xmprt_leave_main() { returnedFromMain = true; }

void xmprt_init(MPI_Comm communicator) {
  const AtSite at(takeCallerSite());
  if (mpiHasEnded())
    fail(nullptr, "xmp_init comes after MPI_Finalize");
  startOwnMpi(nullptr, nullptr);
  if (communicator == MPI_COMM_NULL)
    fail(nullptr, "xmp_init was given MPI_COMM_NULL; only the communicator's members may call it");
  if (!isRunning()) {
    startXmp(communicator);
    return;
  }
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(communicator, world().communicator, &relation);
  if (relation != MPI_IDENT && relation != MPI_CONGRUENT)
    fail(nullptr, "XMP is already running on other ranks; call xmp_finalize before xmp_init");
}

int xmprt_init_mpi(int *argc, char ***argv, int required) {
  const int provided = startMpi(argc, argv, required);
  if (provided < required && isRunning() && world().rank == 0)
    warn(nullptr, "MPI started before main, with a lower thread level than MPI_Init_thread asks "
                  "for; set XMP_THREAD_LEVEL=multiple");
  return provided;
}

int xmprt_defers_finalize() {
  if (shmemIsRunning())
    stop();
  return shmemIsRunning();
}

void xmprt_complete_puts() {
  completeLazyPuts();
  releaseThroughMpi();
}

void xmp_init(MPI_Comm comm) { xmprt_init(comm); }

void xmp_init_py(MPI_Fint comm) {
  startOwnMpi(nullptr, nullptr);
  xmprt_init(MPI_Comm_f2c(comm));
}

void xmp_finalize() {
  const AtSite at(takeCallerSite());
  stop();
}

void xmp_init_mpi(int *argc, char ***argv) { xmprt_enter_main(argc, argv); }

void xmp_finalize_mpi() {}

void xmp_exit(int status) {
  endWithProcess();
  std::exit(status);
}
