// A kernel: a loop nest that is printed as a function of its own, over any box of its iterations.
//
// These are plain data. Strings are C that is valid just above the nest.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// Why some code is left alone.
struct Obstacle {
  TokenIndex token = 0;
  std::string reason;
};

/// A global array, with an expression that names its storage.
struct Field {
  const GlobalArray *array = nullptr;
  const clang::Expr *name = nullptr;
};

/// How a kernel gets a variable that is declared outside it.
struct Capture {
  enum class Kind {
    Constant,  // it is declared again, so that the C compiler can still fold it
    Value,     // as it is when the program reaches the nest
    Reference, // an array that is not copied
    Result,    // copied in and out
    Scratch,   // the nest sets it before each use, and nothing reads it afterwards
  };

  const clang::VarDecl *variable = nullptr;
  Kind kind = Kind::Value;
};

/// What a nest needs in order to stand outside its function.
struct Outline {
  const clang::Stmt *body = nullptr;
  TokenRange tokens;             // with the pragmas of its loops
  std::vector<Capture> captures; // a constant comes after those that it names
  std::vector<const clang::EnumConstantDecl *> enumerators; // of the function's own enums
  /// Values such as `grid->dt` that are loaded above the nest, and passed to it.
  std::vector<const clang::Expr *> hoistedLoads;
  bool inlinesCalls = false;
};

/// The kernel of a `loop` or a `task`. An axis is a position among an array's dimensions, counted
/// from its first aligned one.
struct Kernel {
  static constexpr unsigned axisCount = 3;

  /// One whose range the box gives.
  struct Loop {
    LoopShape shape;
    const Level *level = nullptr;
    unsigned axis = 0;
    bool mayTrap = false; // its bounds are evaluated only if the loops around it are not empty
  };
  /// Subscripts less the variable of the loop along the axis, if there is such a loop.
  struct Span {
    std::optional<unsigned> axis;
    std::string low, high; // empty if unknown
  };
  struct Access {
    Field field;
    bool writes = false;
    std::vector<Span> spans; // by dimension
  };

  Outline outline;
  std::vector<Loop> loops; // outermost first
  std::vector<Access> accesses;

  // Other memory that it reads when it runs:
  std::vector<const clang::VarDecl *> variablesRead;
  std::set<std::string> pointersRead; // "0" for one that cannot be named
  /// Pointers that are followed above the nest, for its bounds and its hoisted loads.
  std::set<std::string> pointersReadAbove;

  bool leadsWithFirstAxis = false; // its outermost loop counts up along axis 0
  bool accumulates = false;        // in variables, so its iterations keep their order
  bool isThreaded = false;
  bool runsAtOnce = false;
};

} // namespace penumbra
