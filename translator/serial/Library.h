// What -fxmp-parallelize knows of the functions that a program calls but does not define.
#pragma once

#include "translator/analysis/Calls.h"

namespace penumbra {

/// Without `__builtin_`.
llvm::StringRef plainCalleeName(const clang::CallExpr *call);

/// Whether it is declared by a header of the C library or of OpenMP, or is built in. Such a
/// function touches no memory of the program's but what it is given.
bool isOfCLibrary(const Program &program, const clang::CallExpr *call);

/// Whether ranks may call it any number of times, in any order.
bool isPureInNest(const Effects &effects, const clang::CallExpr *call);
/// The same, except that it stores one number through each pointer, as `modf` does.
bool isMathematicsWithOutput(const clang::CallExpr *call);

/// Whether it goes on using a buffer after it has returned, as `setvbuf` does.
bool keepsBuffer(const clang::CallExpr *call);

/// Whether it begins or ends in a system header's macro, whose tokens cannot be edited.
bool isInSystemMacro(const Program &program, const clang::Expr *node);

/// Whether the file tests `errno` other than just after a call such as
/// fopen. Ranks would differ in what their parts of a nest have left there.
bool looksAtMathErrors(const Program &program, const Effects &effects);
/// They would differ in those too.
bool looksAtFloatingPointFlags(const Program &program, const Effects &effects);

/// Whether the file looks at some object as bytes that may hold pointers, as a generic copy does.
bool viewsPointersAsBytes(const Program &program, const Effects &effects);

} // namespace penumbra
