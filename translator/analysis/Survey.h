// All that -fxmp-auto-reflect and -fxmp-optimize know of a file before they decide anything.
#pragma once

#include "translator/analysis/Footprint.h"
#include "translator/analysis/Pointers.h"

namespace penumbra {

struct Survey {
  Survey(const Program &program, const Effects &effects);

  const Program &program;
  const Effects &effects;
  const Calls calls;
  const Pointers pointers;
  /// Of the stencils that stand in no other, by token.
  std::map<TokenIndex, Footprint> footprints;

  /// The footprint whose stencil holds the token, or null.
  const Footprint *footprintAround(TokenIndex token) const;

  ArraySet arraysOf(const OtherAccess &other,
                    Pointers::Outside outside = Pointers::Outside::Include) const {
    return other.isArgument ? pointers.arraysBehind(other.expression, outside)
                            : pointers.arraysUnder(other.expression, outside);
  }

  /// An array that always names the same storage as this one: itself, or what a parameter is always
  /// given. Null if it may come to name other storage unseen.
  const GlobalArray *identityOf(const GlobalArray &array) const;

private:
  const GlobalArray *identityOf(const GlobalArray &array, unsigned depth) const;
};

} // namespace penumbra
