// Turns a checked program into plain C, as edits of the user's text. One file lowers each family of
// constructs. Expressions go first, then statements from the inside out, then declarations.
#pragma once

#include "translator/lower/Emitter.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

class Accesses;
class KernelText;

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

/// LoopKernels.cpp. Prints the kernel whose body has been taken, and returns the statement that
/// runs it. `ranges` are this node's parts of its loops.
std::string kernelCall(Emitter &emitter, const Accesses &accesses, const Kernel &kernel,
                       KernelText &text, const Strings &ranges);

/// QueueMarks.cpp
void lowerQueueMark(Emitter &emitter, const QueueMark &mark);

/// OpenMP.cpp. For those among the tokens that have not moved to a kernel.
void lowerOpenMPPragmas(Emitter &emitter, TokenRange tokens);

} // namespace penumbra
