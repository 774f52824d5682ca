// Makes exchanges smaller and fewer, by what is read after them and written before them.
//
// Every decision holds on all paths, so all nodes come to the same one with no message. The steps
// work on the exchanges that the flow was made from, and must come in this order.
#pragma once

#include "translator/optimize/Flow.h"

namespace penumbra {

void trimExchanges(const FileAnalysis &analysis, const Flow &flow, std::set<Remark> &remarks);
void skipFreshHalos(const FileAnalysis &analysis, const Flow &flow, std::set<Remark> &remarks);
void exchangeOncePerLoop(const FileAnalysis &analysis, Flow &flow, std::set<Remark> &remarks);
/// A `reflect` directly below another joins it, unless their order could matter.
void mergeAdjacentReflects(const FileAnalysis &analysis, Decisions &decisions);

} // namespace penumbra
