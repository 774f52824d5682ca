// Which storage of global arrays each pointer may point into, whatever the order of statements.
//
// This is Andersen's analysis. All the elements of an array are one object, as are all the blocks
// from one call of an allocator, and all the instances of one field of a struct.
#pragma once

#include "translator/analysis/Calls.h"

#include "llvm/ADT/BitVector.h"

namespace penumbra {

/// By position in Program::arrays.
using ArraySet = llvm::BitVector;

class Pointers {
public:
  /// A variable, a field, a function's result or an allocation. Null is what other files have.
  using Object = const void *;

  Pointers(const Program &program, const Calls &calls);

  ArraySet none() const { return ArraySet(program.arrays.size()); }
  unsigned numberOf(const GlobalArray &array) const { return numbers.lookup(&array); }

  /// Whether pointers that come from other files count as leading to all that those can reach.
  enum class Outside { Include, Ignore };

  /// The arrays whose storage the lvalue may lie in.
  ArraySet arraysUnder(const clang::Expr *lvalue, Outside outside = Outside::Include) const;
  /// The arrays that a function could reach from this argument.
  ArraySet arraysBehind(const clang::Expr *argument, Outside outside = Outside::Include) const;
  /// Those that may name the same storage, the array itself among them.
  ArraySet aliasesOf(const GlobalArray &array) const;
  /// Those that code in other files may touch.
  const ArraySet &exposed() const { return exposedArrays; }
  /// Whether a library or another file may hold its address, and use it at any time.
  bool isLent(const GlobalArray &array) const;
  /// Whether the variable behind an aligned pointer may change with no assignment to it.
  bool mayChangeUnseen(const GlobalArray &array) const;

  const std::set<Object> &storageOf(const GlobalArray &array) const { return storage.at(&array); }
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

  Targets targetsOf(const clang::Expr *value) const;
  Targets placesOf(const clang::Expr *lvalue) const;
  Targets contentsOf(const clang::Expr *lvalue) const;
  Targets resultOf(const clang::CallExpr *call) const;
  Targets reachableFrom(const clang::Expr *argument) const;

  ArraySet arraysOf(Targets targets, Outside outside) const;

  void flow(Object into, const Targets &targets);
  void flowThrough(const clang::Stmt *node);
  void flowThroughCall(const clang::CallExpr *call);
  void flowFromOutside();
  void describeStorage();
  void findPlainUses(const clang::Stmt *node);

  const Program &program;
  const Calls &calls;

  llvm::DenseMap<const GlobalArray *, unsigned> numbers;
  std::map<Object, Targets> contents;
  bool hasGrown = true;

  std::map<const GlobalArray *, std::set<Object>> storage;
  std::map<Object, ArraySet> arraysByObject;
  ArraySet exposedArrays;
  llvm::DenseSet<Object> distributed, pointedInto, pointedAt;
  std::set<Object> lent;
  std::map<Object, PlainUse> plainUses;
};

} // namespace penumbra
