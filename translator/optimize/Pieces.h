// Whether a nest may run in pieces, and what the runtime must know to put those in a valid order.
#pragma once

#include "translator/analysis/FileAnalysis.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// Why some code is left alone.
struct Obstacle {
  TokenIndex token = 0;
  std::string reason;
};

struct DivisibleNest {
  ChainedNest description;
  std::vector<const clang::VarDecl *> accumulators; // they carry values through the whole nest
};

std::variant<DivisibleNest, Obstacle> divide(const FileAnalysis &analysis,
                                             const Footprint &footprint);

/// Whether a directive's operand has no effects, and depends on nothing that a nest writes.
bool mayBeRepeated(const Program &program, const clang::Expr *operand);

} // namespace penumbra
