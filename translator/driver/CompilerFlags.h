// What xmpcc knows of the C compiler's own flags: which take a value, and which steps need them.
#pragma once

#include "translator/driver/Options.h"

namespace penumbra::driver {

enum class Form {
  Exact,           // -shared
  Prefix,          // -Wl,x
  Separate,        // -Xlinker x
  JoinedOrSeparate // -Ix or -I x
};

struct CompilerFlag {
  llvm::StringRef name;
  Form form;
  Role role;
};

/// An unknown flag is General and takes no value.
CompilerFlag classifyFlag(llvm::StringRef word);

/// Whether `cc` would compile a file of this name rather than hand it to the linker.
bool isSourceName(llvm::StringRef path);

} // namespace penumbra::driver
