// Lets neighbouring reductions share one message.
//
// A reduction is put off until the next one of its block, if that is over the same nodes, and no
// code up to there can notice: by reading the result, by leaving, or by counting on the nodes
// having met. Each variable is combined in the same tree as before, so its bits stay the same.
#pragma once

#include "translator/Translate.h"
#include "translator/analysis/FileAnalysis.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// The items of a `reduction` directive or clause. None for any other construct.
llvm::ArrayRef<frontend::Reduced> reducedBy(const Construct &construct);

void shareReductions(const FileAnalysis &analysis, Sums sums, Decisions &decisions);

} // namespace penumbra
