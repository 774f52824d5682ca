// The state of -fxmp-parallelize. xmprt/serial.h is its interface to generated code.
#pragma once

#include "runtime/serial/Calls.h"
#include "runtime/serial/Results.h"
#include "runtime/tiling/HaloDepth.h"

namespace penumbra::runtime::serial {

class Serial {
public:
  /// Collective. Reads XMP_DIVIDE.
  Serial();
  Serial(const Serial &) = delete;
  Serial &operator=(const Serial &) = delete;
  ~Serial();

  /// As xmprt_run_nest.
  bool run(xmprt_serial_nest &nest, const void *arguments, const xmprt_range *box,
           const Index *inputs, xmprt_result *given, int resultCount);

  /// Never destroyed: the program may free its blocks after XMP has ended.
  Memory &memory;

private:
  enum class Setting { Auto, Always, Never };

  /// One call of a kernel.
  struct Work {
    xmprt_kernel &kernel;
    const void *arguments;
    const xmprt_range *box;
    const InspectedCall &call;
    CallPlan &plan;
  };

  const InspectedCall *describeCall(xmprt_serial_nest &nest, NestState &state,
                                    const xmprt_range *box, const Index *inputs,
                                    xmprt_result *given, int resultCount);
  void runWhole(const Work &work);
  void runDivided(const Work &work);
  void runOrQueue(const Work &work, const OrdinalBox &part);
  void runNow(const Work &work, const OrdinalBox &part);
  void runPipeline(const Work &work, const OrdinalBox &part);
  void runInTurn(const Work &work, const OrdinalBox &part);
  void noteWaste(xmprt_serial_nest &nest, NestState &state, bool isWasted) const;

  Setting setting;
  Calls calls;
  Results results;
  HaloDepth haloDepth;
  Runs variables;
  bool hasRunningVariables = false;
  std::deque<std::pair<xmprt_serial_nest *, NestState>> nests;
};

/// Does nothing unless the program was linked with -fxmp-parallelize.
void startSerial();

/// Heap.cpp's blocks for the program's calls, and those of its libraries. Allocation.cpp.
void takeOverFree(Memory &memory);

} // namespace penumbra::runtime::serial
