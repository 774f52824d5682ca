// The dependence test, and the questions that are asked of it.
//
// Two accesses depend on each other if they may touch one element and one of them writes it. A loop
// carries the dependence if they may do so in two of its iterations, within one iteration of each
// loop around it.
#pragma once

#include "translator/analysis/Footprint.h"

namespace penumbra {

/// Of the two iterations of the carrier.
enum class Order { Either, SinkIsLater };

/// For two accesses of one storage. With a `carrier`, only a dependence that it carries counts.
bool mayDepend(const Footprint &footprint, const ArrayAccess &source, const ArrayAccess &sink,
               const clang::ForStmt *carrier = nullptr, Order order = Order::Either);

/// Whether the carrier may carry a dependence to a sink that is in an earlier turn of `inner`, a
/// loop inside it. If so, `inner` cannot be run in blocks, one after the other.
bool mayDependBackwards(const Footprint &footprint, const ArrayAccess &source,
                        const ArrayAccess &sink, const clang::ForStmt *carrier,
                        const clang::ForStmt *inner);

/// Whether one iteration of the loop may see a value that another gave a private variable.
bool carriesScalar(const Program &program, const clang::ForStmt *loop,
                   const clang::VarDecl *variable);

enum class Independence {
  Unknown,
  ThroughMemory, // but scalars carry values between iterations, as a sum does
  Complete,
};

/// For an innermost loop of a nest. `xmp loop` promises nothing of the kind, so it is proved here.
Independence independenceOf(const Program &program, const Effects &effects, const LoopShape &shape);

/// Whether storing one element of the left side can change what a later one reads.
bool sidesMayOverlap(const Program &program, const Effects &effects,
                     const ArrayAssignment &assignment);

} // namespace penumbra
