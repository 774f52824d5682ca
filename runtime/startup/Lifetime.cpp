#include "runtime/startup/Lifetime.h"

#include "runtime/base/Host.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/check/Rendezvous.h"
#include "runtime/coarray/Images.h"
#include "runtime/collectives/Async.h"
#include "runtime/collectives/Communicators.h"
#include "runtime/collectives/Messenger.h"
#include "runtime/gmove/RemoteDevice.h"
#include "runtime/memory/SharedMemory.h"
#include "runtime/onesided/Directory.h"
#include "runtime/reflect/Reflect.h"
#include "runtime/report/Report.h"
#include "runtime/report/Trace.h"
#include "runtime/safety/StaleShadows.h"
#include "runtime/serial/Serial.h"
#include "runtime/tiling/Queue.h"
#include "runtime/transport/Channel.h"
#include "runtime/tune/RememberedTuning.h"
#include "xmprt/check.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

/// The order of start-up. Shutdown is its reverse. Every step is collective.
void startServices(MPI_Comm communicator, unsigned needs) {
  startControl(communicator);
  startWorld(communicator);
  startSettings();
  startHost();
  startProgress();
  startSharedMemory();
  if (needs & (XMPRT_NEEDS_HALOS | XMPRT_NEEDS_MOVES))
    shareStorageWithHost();
  chooseBackEnd();
  startMessaging();
  Channel::startClosedList();
  startCommunicators(communicator);
  startBlockingCollectives();
  startAsyncCollectives();
  if (needs & XMPRT_NEEDS_IMAGES)
    startImages();
  if (needs & XMPRT_NEEDS_REMOTE)
    startDirectory();
  if (needs & XMPRT_NEEDS_CHECKS)
    startRendezvous();
  startTrace();
  startRememberedTuning();
  startReport(); // after those two, so that writing their files is no part of the run
  startRemoteDevices();
  startStaleShadowChecks();
  startHalos();
  startQueue();
  serial::startSerial();
}

/// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, while MPI still works.
void stopWhenMpiEnds() {
  static int key = MPI_KEYVAL_INVALID;
  if (key != MPI_KEYVAL_INVALID)
    return;
  const auto onDelete = [](MPI_Comm, int, void *, void *) -> int {
    stop();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, onDelete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

} // namespace

int startMpi(int *argc, char ***argv, int threadLevel) {
  int initialized = 0;
  int provided = MPI_THREAD_SINGLE;
  MPI_Initialized(&initialized);
  if (initialized) {
    MPI_Query_thread(&provided);
    return provided;
  }
  if (programNeeds() &
      (XMPRT_NEEDS_HALOS | XMPRT_NEEDS_SERIAL | XMPRT_NEEDS_REMOTE | XMPRT_NEEDS_IMAGES))
    prepareOneSided();
  checkMpi(
      MPI_Init_thread(argc, argv, std::max<int>(threadLevel, MPI_THREAD_SERIALIZED), &provided),
      "MPI_Init_thread");
  return provided;
}

void start(MPI_Comm communicator) {
  Runtime &runtime = Runtime::instance();
  MPI_Allreduce(MPI_IN_PLACE, &runtime.needs, 1, MPI_UNSIGNED, MPI_BOR, communicator);
  runtime.isRunning = true;
  startServices(communicator, runtime.needs);
  stopWhenMpiEnds();
  runtime.declareFiles();
}

void stop(Departure departure) {
  Runtime &runtime = Runtime::instance();
  if (!runtime.isRunning || std::exchange(runtime.isStopping, true))
    return;
  runtime.exitStatus = departure.cause == Departure::Cause::Finalize
                           ? std::nullopt
                           : std::optional(departure.status);
  meetForDeparture(departure);
  abandonPending();
  runtime.stopAll();
  runtime.isRunning = runtime.isStopping = false;
}

} // namespace penumbra::runtime
