// What -fxmp-parallelize cannot make right, as far as the source shows it. The runtime refuses the
// rest, and the same calls in libraries, when they are made.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// Directives, array sections and coarrays.
void refuseXmpSyntax(const XmpSyntax &syntax, Diagnostics &diagnostics);

/// Says why Clang's errors in these functions count, although the C compiler may accept them.
void refuseUnparsedFunctions(const Tokens &tokens,
                             llvm::ArrayRef<const clang::FunctionDecl *> functions,
                             Diagnostics &diagnostics);

/// Calls of MPI and XMP, threads, processes, signals, sockets, shared mappings, and instructions
/// that read the processor's clock or enter the kernel.
void refuseWhatRanksCannotShare(const Program &program, Diagnostics &diagnostics);

} // namespace penumbra
