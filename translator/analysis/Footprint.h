// Which elements of global arrays a stencil touches, in it and in the functions that it calls.
//
// A stencil is a `loop` on a template, an `array` statement, or a `task` on a template. Its
// subscripts become affine forms. Whatever is not affine becomes a symbol, with what is known of
// it.
#pragma once

#include "translator/analysis/Affine.h"
#include "translator/analysis/Effects.h"

namespace penumbra {

/// The values of some variables at one place.
using Bindings = std::vector<std::pair<const clang::VarDecl *, Affine>>;

struct Symbol {
  enum class Kind {
    Invariant, // one value throughout the stencil
    Counter,   // the variable of a counted loop, or the number of an element of a section
    Varying,
  };
  /// One value that it may have, and what then holds.
  struct Case {
    Affine value;
    Facts facts;
  };
  struct Remainder {
    Affine dividend, modulus;
  };

  Kind kind = Kind::Varying;
  /// C for it. An invariant's holds above the stencil; any other's where `bindings` do.
  std::string text = {};
  Bindings bindings = {};
  Facts facts = {};             // that always hold
  std::vector<Case> cases = {}; // if it is a choice
  std::optional<Remainder> remainder = {};
  /// If it is a conversion to a narrow type: its one case holds only for values up to this.
  std::optional<int64_t> limit = {};
};

class Symbols {
public:
  /// `guard >= 0` stands among the facts for a condition that they cannot express.
  static constexpr SymbolId guard = 0;

  const Symbol &operator[](SymbolId id) const { return table[id]; }
  Symbol &operator[](SymbolId id) { return table[id]; }
  Affine add(Symbol symbol = {});
  /// Of constants with no conditions, such as a table's, only the range is kept.
  Affine addChoice(std::vector<Symbol::Case> cases);
  SymbolId count() const { return table.size(); }

  bool isInvariant(const Affine &form) const;
  /// `facts`, and those of every symbol that they or `form` mention.
  Facts completed(Facts facts, const Affine &form) const;
  /// In terms of invariants.
  const std::vector<Affine> &allLowerBounds(const Affine &form, const Facts &facts) const;
  /// The simplest of those.
  std::optional<Affine> lowerBound(const Affine &form, const Facts &facts) const;
  std::optional<Affine> upperBound(const Affine &form, const Facts &facts) const;
  /// Whether the facts set a least value, and that is below 0 however large the arrays are.
  bool reachesBelowZero(const Affine &form, const Facts &facts) const;
  /// A form congruent to `form`, without the remainders that make no difference to that.
  Affine reduced(Affine form, const Affine &modulus) const;
  /// C for an invariant form.
  std::string spell(const Affine &form) const;
  /// The same, given the C for each symbol.
  static std::string spell(const Affine &form, llvm::function_ref<std::string(SymbolId)> textOf);

private:
  std::deque<Symbol> table = {Symbol{}};
  /// A stencil asks the same of each of its fields.
  mutable std::map<std::pair<Affine, Facts>, std::vector<Affine>> knownBounds;
};

/// The template index that decides which node runs the code.
struct OwnerIndex {
  Affine index;
  const Nest *nest = nullptr; // null in an `array` or a `task`
  const Level *level = nullptr;
};

/// A pointer into a row, or into an array inside an element, is not proved to stay there. Stencil
/// codes often step from one row to the next, although C forbids it.
struct UnprovedBound {
  Affine index;
  std::optional<unsigned> dimension; // the row's
  int64_t entries = 0;               // or the length of that array
};

/// One read or write of an element of a global array, with the facts that hold where it happens.
struct ArrayAccess {
  const Use *name = nullptr;       // of the array, in a form that is valid above the stencil
  const Use *use = nullptr;        // the element, or the one whose address led here
  const clang::Expr *at = nullptr; // the lvalue, or the pointer given to a call
  std::vector<Affine> indices;
  Facts facts;
  std::map<std::pair<const IndexSpace *, unsigned>, OwnerIndex>
      ownerIndices; // by template and axis
  Bindings visible; // the integer variables in scope, if a subscript is no plain sum
  const clang::FieldDecl *member = nullptr; // null for the whole element
  bool reads = false, writes = false;
  bool isThroughPointer = false, isInCallee = false;
  bool isPassedOut = false; // to a function that is not followed, and may go anywhere from there
  /// `indices` mean nothing unless the caller has the run test these.
  std::vector<UnprovedBound> unproved = {};

  const GlobalArray &array() const { return *name->array; }
};

/// Memory that is neither a known element nor a variable of the stencil's own.
struct OtherAccess {
  const clang::Expr *expression = nullptr;
  bool isArgument = false; // a pointer given to a call; otherwise an lvalue
  bool reads = false, writes = false;
  std::string origin =
      {}; // C for a pointer into the same object, if one is valid above the stencil
};

struct Footprint {
  /// What the body of a counted loop has added.
  struct Loop {
    SymbolId firstSymbol = 0; // earlier ones keep their values while it runs
    bool countsDown = false;
    size_t firstAccess = 0, endAccess = 0, firstOther = 0, endOther = 0;
  };

  const Construct *construct = nullptr;
  Symbols symbols;
  std::vector<ArrayAccess> accesses;
  std::vector<OtherAccess> others;
  std::vector<const clang::CallExpr *> calls; // that are neither pure nor followed
  /// Private variables of the enclosing function that it stores to.
  std::vector<const clang::VarDecl *> outerStores;
  const clang::Stmt *directive = nullptr; // the first executable one inside
  /// The first jump out of it, or code of unknown effect.
  const clang::Stmt *irregularity = nullptr;
  llvm::DenseMap<const clang::ForStmt *, SymbolId> counters;
  llvm::DenseMap<const clang::ForStmt *, Loop> loops;
  /// By array and dimension; absent where the declaration does not tell.
  std::map<std::pair<const GlobalArray *, unsigned>, Affine> extents, offsets, templateSizes;

  /// None for a loop that is not counted.
  llvm::ArrayRef<ArrayAccess> accessesIn(const clang::ForStmt *loop) const {
    const Loop added = loops.lookup(loop);
    return llvm::ArrayRef(accesses).take_front(added.endAccess).drop_front(added.firstAccess);
  }
};

/// It lasts as long as `effects`.
const Footprint &footprintOf(const Program &program, const Effects &effects,
                             const Construct &stencil);

} // namespace penumbra
