// How a statement combines a value into a variable: `sum += x`, `if (x > m) m = x`, `m = fmax(m,
// x)`.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// A variable, or one member of it. An array or a pointer stands for all of its elements.
struct Place {
  const clang::VarDecl *variable = nullptr;
  const clang::ValueDecl *member = nullptr;

  bool overlaps(Place other) const {
    return variable && variable == other.variable &&
           (!member || !other.member || member == other.member);
  }
};

/// `s.m` for `s.m[i].x`. The variable is null if the expression starts from none.
Place placeOf(const clang::Expr *lvalue);

/// The global array that the lvalue lies in, or null.
const GlobalArray *globalArrayOf(const Program &program, const clang::Expr *lvalue);

/// The assignments, `++` and `--` below `root` that store to the place.
std::vector<const clang::Expr *> storesBelow(const Program &program, const clang::Stmt *root,
                                             Place place);

/// The value of `target = value`, or null for any other node.
const clang::Expr *assignedValue(const clang::Stmt *store);

/// The reduction that the store is a step of, if any. It is none of the kinds with locations.
std::optional<frontend::Operator> reductionKindOf(const Program &program, const clang::Expr *store);

struct SumTerm {
  const clang::Expr *value = nullptr; // with its implicit conversions
  bool isSubtracted = false;
};

/// What `sum += a`, `sum -= a`, `sum = sum + a - b` or `sum = a + sum` adds to its target, in the
/// order of the text. Nothing for any other store, or if the program uses the store's value. A term
/// may itself name the target.
std::optional<std::vector<SumTerm>> termsOf(const Program &program, const clang::Expr *store);

/// Whether the expression is evaluated for its effects alone.
bool isValueDiscarded(const Program &program, const clang::Expr *expression);

/// Whether the item is a `+` or `-` reduction whose result depends on the order of its terms.
bool isFloatingSum(const Construct &construct, const frontend::Reduced &item);

/// `max` for `firstmax` and `lastmax`, and likewise `min`.
frontend::Operator withoutLocations(frontend::Operator kind);

/// The item that names the place, in a `reduction` directive or a loop's clause; or null.
const frontend::Reduced *reducedItem(const Construct &construct, Place place);

/// Whether a NaN on one node must survive this maximum or minimum. It must not where it stands for
/// "no value yet": the function starts the variable as NaN, or updates it by `fmax` alone.
bool keepsNaN(const Program &program, const Construct &construct, const frontend::Reduced &item);

} // namespace penumbra
