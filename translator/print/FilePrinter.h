// Prints the user's file as it was written, except where it was edited.
//
// Only macro calls that hold an edit are expanded, and only headers that hold one are pasted in.
// Every line keeps its number and file name, for gdb and for the back end's own messages.
#pragma once

#include "translator/print/Edits.h"

namespace penumbra {

/// The files given to `-include` come first.
std::string printMainFile(const Tokens &tokens, const Edits &edits);

/// `#line` with the number and file name of `token`, and a newline.
std::string lineDirective(const Tokens &tokens, TokenIndex token);

} // namespace penumbra
