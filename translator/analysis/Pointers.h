// The alias analysis: what each pointer may point into, whatever the order of statements.
//
// This is Andersen's analysis. All the elements of an array are one object, as are all the blocks
// from one call of an allocator, and all the instances of one field of a struct. One more object
// stands for whatever other files have; it may be any that has escaped to them.
//
// PointsTo.cpp solves it, and Pointers.cpp answers the questions.
#pragma once

#include "translator/analysis/Calls.h"

#include "llvm/ADT/BitVector.h"

namespace penumbra {

/// By position in Program::arrays.
using ArraySet = llvm::BitVector;

class Pointers {
public:
  /// A variable, a field, a function or an allocation. Null is what other files have.
  using Object = const void *;
  using Objects = std::set<Object>;

  Pointers(const Program &program, const Effects &effects);

  // ---- Any memory ----

  /// Whether two lvalues may lie in one object.
  bool mayAlias(const clang::Expr *a, const clang::Expr *b) const;
  /// Whether it may be memory that this file does not know.
  bool mayLieInOtherFile(const clang::Expr *lvalue) const {
    return objectsUnder(lvalue).count(nullptr) != 0;
  }
  /// Whether `root`, or anything that it calls, may store to it.
  bool mayChange(const clang::VarDecl *variable, const clang::Stmt *root) const;
  bool mayChange(const clang::Expr *lvalue, const clang::Stmt *root) const;

  /// The functions whose addresses have escaped.
  const Calls::Functions &callbacks() const { return escapedFunctions; }
  /// Whether the call may run code of the user's that it does not name.
  bool mayRunUnseenCode(const clang::CallExpr *call) const;

  // ---- Global arrays ----

  ArraySet none() const { return ArraySet(program.arrays.size()); }
  unsigned numberOf(const GlobalArray &array) const { return numbers.lookup(&array); }

  /// The arrays whose storage the lvalue may lie in.
  ArraySet arraysUnder(const clang::Expr *lvalue) const { return arraysOf(placesOf(lvalue)); }
  /// The arrays that a function could reach from this argument.
  ArraySet arraysBehind(const clang::Expr *argument) const {
    return arraysOf(reachableFrom(argument));
  }
  /// Whether this file's own statements, and not only another's, may make either lead to the array.
  bool isSeenToReach(const clang::Expr *expression, bool isArgument,
                     const GlobalArray &array) const;

  /// Those that may name the same storage, the array itself among them.
  const ArraySet &aliasesOf(const GlobalArray &array) const { return aliases[numberOf(array)]; }
  /// An array that always names the same storage as this one: itself, or what a parameter is always
  /// given. Null if it may come to name other storage with no assignment to it.
  const GlobalArray *mustAliasOf(const GlobalArray &array) const;
  /// Whether its elements may be reached other than by subscripting its own name.
  bool hasOtherAccessPaths(const GlobalArray &array) const;
  /// Those that code in other files may touch.
  const ArraySet &exposed() const { return exposedArrays; }
  /// Whether a library or another file may hold its address, and use it at any time.
  bool isLent(const GlobalArray &array) const;

  const Objects &storageOf(const GlobalArray &array) const { return storage.at(&array); }
  /// Whether it is the storage of an aligned array, or a block from xmp_malloc.
  bool isDistributed(Object object) const { return distributed.contains(object); }

  /// A bare name that ends up used as plain memory, and where that happens.
  struct PlainUse {
    const Use *name = nullptr;
    const clang::Stmt *at = nullptr;
  };
  std::optional<PlainUse> plainUseOf(Object object) const;
  /// Whether any pointer into it is made, other than by a bare name.
  bool hasInnerPointers(Object object) const { return pointedInto.contains(object); }

private:
  struct Target {
    Object object = nullptr;
    const Use *bareName = nullptr; // if the pointer is the unchanged value of an array's name

    bool operator<(const Target &other) const {
      return std::tie(object, bareName) < std::tie(other.object, other.bareName);
    }
  };
  using Targets = std::set<Target>;
  struct Stores {
    Objects ofAnyType, ofFloatingType;
    Calls::Functions callees; // whose own stores are not among those
  };

  // PointsTo.cpp
  void solve();
  Targets targetsOf(const clang::Expr *value) const;
  Targets placesOf(const clang::Expr *lvalue) const;
  Targets contentsOf(const clang::Expr *lvalue) const;
  Targets resultOf(const clang::CallExpr *call) const;
  Targets reachableFrom(const clang::Expr *argument) const;
  Objects slotsOf(const Targets &targets) const;
  void flow(Object into, const Targets &targets);
  void flowThrough(const clang::Stmt *node);
  void flowThroughCast(const clang::CastExpr *cast);
  void flowThroughCall(const clang::CallExpr *call);
  void mix(const Objects &holders);
  void escape(const clang::Expr *value);
  void share(clang::QualType type);
  void flowFromOutside();

  // Pointers.cpp
  void describeStorage();
  void findPlainUses(const clang::Stmt *node);
  ArraySet arraysOf(const Targets &targets) const;
  const Objects &objectsUnder(const clang::Expr *lvalue) const;
  bool overlap(const Objects &a, const Objects &b) const;
  bool isRestricted(const clang::Expr *lvalue, const clang::Expr *other) const;
  const Stores &ownStoresOf(const clang::Stmt *root) const;
  bool mayChange(const Objects &objects, clang::QualType type, const clang::Stmt *root) const;
  const GlobalArray *findMustAlias(const GlobalArray &array) const;

  const Program &program;
  const Effects &effects;
  const Calls &calls;

  std::map<Object, Targets> contents;
  /// Where an object holds pointers, if its address has been converted to another type.
  std::map<Object, Objects> slots;
  Objects escaped;
  bool hasGrown = true;

  llvm::DenseMap<const GlobalArray *, unsigned> numbers;
  std::map<const GlobalArray *, Objects> storage;
  std::map<Object, ArraySet> arraysByObject;
  std::vector<ArraySet> aliases;
  ArraySet exposedArrays;
  Calls::Functions escapedFunctions;
  llvm::DenseSet<Object> distributed, pointedInto;
  std::map<Object, PlainUse> plainUses;

  mutable std::map<const clang::Expr *, Objects> knownObjects;
  mutable std::map<const clang::Stmt *, Stores> knownStores;
  mutable llvm::DenseMap<const GlobalArray *, const GlobalArray *> mustAliases;
};

} // namespace penumbra
