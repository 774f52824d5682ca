// Which loops of a nest may be run over a part of their range, given from above the nest. Kernels
// and pipelines both ask.
#pragma once

#include "translator/analysis/FileAnalysis.h"

namespace penumbra {

/// The loop that ends the body of `loop`, if what comes before it may be repeated, and it carries
/// no variable but the `reduced` ones.
const clang::ForStmt *innerLoopOf(const FileAnalysis &analysis, const Footprint &footprint,
                                  const clang::ForStmt *loop,
                                  llvm::ArrayRef<const clang::VarDecl *> reduced = {});

/// Whether it has one range throughout the nest, which may be evaluated above it.
bool hasFixedRange(const Program &program, const Footprint &footprint, const LoopShape &shape);

/// If so, it may be evaluated only where the loops around it are not empty.
bool rangeMayTrap(const FileAnalysis &analysis, const LoopShape &shape);

} // namespace penumbra
