// The code that lets the runtime repeat a nest, to see whether stale shadow cells change its
// results; see runtime/safety/Rerun.h. It serves the reads that CertainReads has to leave out, such
// as those that data decide on.
//
//   if (rerun && (rerun = xmprt_begin_rerun(...))) { save the variables }
//   for (;;) {
//     the nest
//     if (!rerun) break;
//     give the reduction variables as results
//     if (!xmprt_repeat_nest()) break;
//     restore the variables
//   }
#pragma once

#include "translator/analysis/FileAnalysis.h"
#include "translator/lower/Emitter.h"
#include "translator/safety/ReadOnly.h"

namespace penumbra {

class Rerun {
public:
  /// Absent unless all that the nest does can be undone: no output, and no message.
  static std::optional<Rerun> plan(Emitter &emitter, const FileAnalysis &analysis,
                                   ReadOnlyFunctions &readOnly, const Footprint &footprint);

  /// C for the xmprt_rerun_kind, which may depend on what other files promise.
  const std::string &kind() const { return kindValue; }
  /// An int that the caller declares, and sets to 1 after xmprt_verify_shadows.
  const std::string &flag() const { return flagName; }
  /// The code before and after the nest. `generated` names more variables that it changes.
  std::pair<std::string, std::string> around(const Strings &generated) const;

private:
  std::string site, kindValue, flagName;
  Strings writtenArrays; // xmprt_written_array
  Strings scalars, aggregates;
  Strings results; // statements
};

/// Whether the array can be named above the stencil.
bool isNameableAbove(const Program &program, const Use &use, const Construct &stencil);

} // namespace penumbra
