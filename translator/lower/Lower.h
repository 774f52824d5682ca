// Turns a checked program into plain C, as edits of the user's text. One file lowers each family of
// constructs. Expressions go first, then statements from the inside out, then declarations.
#pragma once

#include "translator/lower/Emitter.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

std::string lowerProgram(const Program &program, const Effects &effects, const Decisions &decisions,
                         const TranslationRequest &request);

/// Declarations.cpp
void lowerDeclarations(Emitter &emitter, const Decisions &decisions);
std::string templateFixCode(Emitter &emitter, const Construct &construct);

/// Library.cpp: xmp_desc_of, xmp_malloc, the sites of library calls, `void main`.
void lowerLibraryCalls(Emitter &emitter);
void lowerVoidMain(Emitter &emitter, TokenIndex type);

/// Tasks.cpp
void lowerTask(Emitter &emitter, const Construct &construct);
void lowerTasks(Emitter &emitter, const Construct &construct);
/// Opens a block that runs on the members of `reference` alone, as their executing set.
std::string openTask(Emitter &emitter, llvm::StringRef enter, const std::string &site,
                     const std::string &reference);

/// Communication.cpp: the call that stands for any other executable directive.
std::string communicationCode(Emitter &emitter, const Construct &construct);

/// ArrayAssignments.cpp. `locals` declares what the accesses in it use.
void lowerArrayAssignment(Emitter &emitter, const ArrayAssignment &assignment,
                          const std::string &locals);

/// LoopPieces.cpp. The two texts go round the chain.
void lowerChain(Emitter &emitter, const Chain &chain, const std::string &before,
                const std::string &after);

/// OpenMP.cpp
void lowerOpenMPPragmas(Emitter &emitter);

} // namespace penumbra
