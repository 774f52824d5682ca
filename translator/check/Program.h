// The checked program: what each directive, name and section means. Checking fills it in; analysis
// and lowering only read it, and can no longer fail.
//
// Numbers are optional throughout. They are present when they are integer constant expressions, and
// otherwise left to the runtime.
#pragma once

#include "translator/Accelerator.h"
#include "translator/check/SyntaxIndex.h"
#include "translator/tokens/XmpSyntax.h"

#include <deque>

namespace penumbra {

using Constant = std::optional<int64_t>;

struct Construct;

/// A node array or a template.
struct IndexSpace {
  struct Dimension {
    Constant lower, size;
    frontend::Format::Kind format = frontend::Format::Kind::Whole;
    Constant width; // of cyclic(n)
    bool defersMap = false;

    bool isCyclic() const { return format == frontend::Format::Kind::Cyclic; }
    bool isDistributed() const { return format != frontend::Format::Kind::Whole; }
  };

  bool isTemplate = false;
  std::string name;
  TokenIndex nameToken = 0;
  const Construct *declaredBy = nullptr;
  std::vector<Dimension> dimensions;
  bool defersShape = false;
  const IndexSpace *onto = nullptr; // null until distributed

  bool needsFixing() const {
    return defersShape || llvm::any_of(dimensions, [](const Dimension &d) { return d.defersMap; });
  }
};

struct GlobalArray {
  /// As xmprt_storage, plus a struct member, which is an array or a pointer in each variable.
  enum class Storage { Static, Automatic, Borrowed, Parameter, Pointer, SharedPointer, Member };

  struct Dimension {
    Constant extent, offset, below = 0, above = 0;
    std::optional<unsigned> axis;
    bool hasFullShadow = false;
    /// The `[` of a file-scope extent that is not constant, in the declaration that was aligned.
    std::optional<TokenIndex> runTimeExtent;
  };

  const clang::DeclaratorDecl *declaration = nullptr; // the first, if there are several
  const clang::Expr *named = nullptr;                 // in the `align`
  Storage storage = Storage::Static;
  clang::QualType element;
  std::vector<Dimension> dimensions;
  const IndexSpace *with = nullptr;
  const Construct *alignedBy = nullptr, *shadowedBy = nullptr;
  const frontend::Align *align = nullptr;
  const frontend::Shadow *shadow = nullptr;
  bool hasInferredShadow = false; // by -fxmp-auto-reflect, after checking

  std::string name() const { return declaration->getName().str(); }
  unsigned rank() const { return dimensions.size(); }
  bool hasShadow() const { return shadow || hasInferredShadow; }
  /// Otherwise it is a pointer or a parameter, whose declaration stays as it is.
  bool isArrayObject() const { return declaration->getType()->isArrayType(); }
  bool hasRunTimeExtents() const {
    return llvm::any_of(dimensions, [](const Dimension &d) { return d.runTimeExtent.has_value(); });
  }
  /// Null where the dimension is collapsed.
  const IndexSpace::Dimension *axisOf(unsigned dimension) const {
    const std::optional<unsigned> axis = dimensions[dimension].axis;
    return axis ? &with->dimensions[*axis] : nullptr;
  }
  bool isDistributed(unsigned dimension) const {
    return axisOf(dimension) && axisOf(dimension)->isDistributed();
  }
  /// The directive after which the mapping is complete.
  const Construct *completedBy() const { return shadowedBy ? shadowedBy : alignedBy; }
};

/// `[index]`, or `[first:length:step]` with null for what is left out.
struct Subscript {
  bool isTriplet = false;
  const clang::Expr *first = nullptr, *length = nullptr, *step = nullptr;
  TokenRange inside; // between the brackets
};

/// Data that a directive moves: a scalar, or all or part of a local or global array.
struct Selection {
  const clang::Expr *base = nullptr; // an lvalue, array or pointer
  const GlobalArray *array = nullptr;
  clang::QualType element;
  unsigned rank = 0;
  std::vector<Subscript> subscripts; // the dimensions after these are selected whole
  bool isSinglePointee = false;      // `reduction(+:p)` for a pointer
};

/// One directive in the source, with the statement that it governs.
struct Construct {
  const ParsedDirective *parsed = nullptr;
  const clang::Stmt *marker = nullptr;        // the `if` or the call
  const clang::Stmt *body = nullptr;          // if it governs a statement
  const clang::CompoundStmt *block = nullptr; // the innermost; null at file scope
  TokenRange tokens;                          // the body included
  /// From where it takes effect to the end of its block. That is its own place, except that an
  /// earlier xmp_malloc pulls up the declarative directives which it needs.
  TokenRange scope;
  std::vector<IndexSpace::Dimension> fixedShape; // what a `template_fix` makes of its template

  // By the front end's token number:
  std::map<unsigned, const clang::Expr *> operands;
  std::map<unsigned, const IndexSpace *> spaces;
  std::map<unsigned, const GlobalArray *> arrays;
  std::map<unsigned, Selection> selections;

  const clang::Expr *operand(frontend::Span span) const { return operands.at(span.begin); }
  const clang::Expr *operand(const frontend::ArrayName &name) const {
    return operands.at(name.name.token);
  }
  const IndexSpace &space(const frontend::Name &name) const { return *spaces.at(name.token); }
  const GlobalArray &array(const frontend::ArrayName &name) const {
    return *arrays.at(name.name.token);
  }
  const Selection &selection(const frontend::Variable &variable) const {
    return selections.at(variable.span.begin);
  }
  TokenIndex at() const { return parsed->placeholder(); }
  template <typename Form>
  const Form *as() const {
    return parsed->as<Form>();
  }
};

/// A global array's name in C code, with the subscripts that follow it.
struct Use {
  const GlobalArray *array = nullptr;
  const clang::Expr *name = nullptr;
  std::vector<const clang::ArraySubscriptExpr *> subscripts;
};

/// `for (i = first; i < bound; i += step)` and its other spellings.
struct LoopShape {
  const clang::ForStmt *loop = nullptr;
  const clang::VarDecl *variable = nullptr;
  const clang::Expr *first = nullptr, *bound = nullptr, *step = nullptr; // a null step is 1
  bool declaresVariable = false, countsDown = false, includesBound = false, subtractsStep = false;

  // Only a distributed loop may have any of the rest.

  /// What is added to the bound once the variable stands alone: `-1` in `i + 1 < n`.
  struct Term {
    const clang::Expr *value = nullptr;
    bool isSubtracted = false;
  };
  llvm::SmallVector<Term, 1> terms;
  bool negatesBound = false;       // `n - i > k` is `i < -k + n`
  bool mustMeetBound = false;      // `i != n`
  bool endsByWrapping = false;     // `i < n; i--`, which an unsigned comparison ends below 0
  bool setsOtherVariables = false; // `i = 0, n = size`
  /// The `i--` of `i-- > 0`. In `for (i = n; i--;)` the bound is null, and means 0.
  const clang::UnaryOperator *stepInCondition = nullptr;

  /// Whether the body sees the values from `first` to `bound`, as those two are written.
  bool isCanonical() const {
    return bound && terms.empty() && !negatesBound && !endsByWrapping && !stepInCondition;
  }
  /// The expressions that decide the range. Some may be null.
  llvm::SmallVector<const clang::Expr *, 4> parts() const {
    llvm::SmallVector<const clang::Expr *, 4> all = {first, bound, step};
    for (const Term &term : terms)
      all.push_back(term.value);
    return all;
  }
};

/// A loop that a `loop` directive changes.
struct Level {
  LoopShape shape;
  const Level *outer = nullptr;
  std::optional<unsigned> axis;     // the subscript `i + c` that divides it
  std::vector<unsigned> testedAxes; // other subscripts, tested at the top of its body
  bool entersTask = false;          // its body is one task of a loop on a node array
};

struct Nest {
  enum class Role {
    Unrestricted, // `*`, `:`, or the variable of an unlisted loop
    Divides,      // `i + c`
    Varies,       // any other function of the listed variables
    Invariant,
  };
  struct Axis {
    Role role = Role::Unrestricted;
    TokenIndex variable = 0; // for Divides: the `i`
    Constant offset;         // and the `c`
  };

  const Construct *construct = nullptr;
  const IndexSpace *on = nullptr;
  std::vector<Axis> axes;
  std::deque<Level> levels; // parents first
};

struct Coarray {
  const clang::VarDecl *declaration = nullptr; // the first
  std::vector<int64_t> coextents;              // without the `*`
  const Construct *mappedBy = nullptr;         // its `coarray on`
};

/// A reference to another image's instance. It is an unknown side effect to every analysis.
struct Coindexed {
  const Coarray *coarray = nullptr;
  const clang::Expr *lvalue = nullptr; // all of `s[i]:[k].m[j]`
  std::vector<const clang::Expr *> cosubscripts;
  TokenRange selector;
  /// Whether it is loaded or stored where it stands. If not, it is a lock, an atom, or an operand
  /// that its ArrayAssignment moves.
  bool isValue = true;
};

/// A statement `section = expression;`, with or without `array` before it.
struct ArrayAssignment {
  /// One `[b:n:s]` on either side.
  struct Section {
    const clang::ArraySubscriptExpr *expression = nullptr;
    Subscript subscript;
    unsigned position = 0; // in the shape
  };

  const clang::BinaryOperator *statement = nullptr;
  const Construct *construct = nullptr;
  unsigned rank = 0;
  std::vector<Section> sections; // the first `rank` give the left side's shape
  /// A put or get with nothing to compute, in which only the element counts must agree. With rank
  /// 0, it moves a large struct.
  bool isTransfer = false;
};

struct Gmove {
  Selection left, right;
  bool isLeftOnDevice = false, isRightOnDevice = false;
};

/// `xmp_desc_of(x)`, or a whole-array section given to a library procedure.
struct DescriptorQuery {
  const clang::Expr *expression = nullptr;
  const IndexSpace *space = nullptr;
  const GlobalArray *array = nullptr;
  const clang::Expr *name = nullptr; // of the array
};

/// A statement that runs on the device: that of `acc parallel`, `kernels` or `serial`, or of
/// `omp target`. A `loop` directive on the same `for` stands beside the region, in either order.
struct DeviceRegion {
  const clang::Stmt *statement = nullptr;
  TokenRange tokens; // from the pragma on
};

struct Program {
  Program(const Tokens &tokens, const XmpSyntax &syntax, clang::ASTContext &context, bool openMP)
      : tokens(tokens), syntax(syntax), context(context), index(context), openMP(openMP) {}

  const Tokens &tokens;
  const XmpSyntax &syntax;
  clang::ASTContext &context;
  SyntaxIndex index;
  bool openMP;
  bool openMPSimd = false; // its `simd` directives count even if the others do not
  bool infersHalos = false;
  Accelerator accelerator = Accelerator::None;

  std::map<TokenIndex, Construct> constructs; // by placeholder
  std::deque<IndexSpace> spaces;
  std::deque<GlobalArray> arrays;
  std::map<TokenIndex, Use> uses; // by the name's token
  std::map<TokenIndex, Nest> nests;
  std::map<TokenIndex, Gmove> gmoves;
  llvm::DenseMap<const clang::Stmt *, ArrayAssignment> assignments;
  std::vector<DescriptorQuery> descriptorQueries;
  std::map<TokenIndex, DeviceRegion> deviceRegions; // by pragma; none lies in another
  /// Whether any OpenACC or OpenMP `target` directive is in force in the file.
  bool hasDeviceDirectives = false;
  std::map<const clang::Decl *, Coarray> coarrays;    // by first declaration
  std::map<const clang::Stmt *, Coindexed> coindexed; // by `lvalue`
  /// Names that stand for an object and not for its value: in a directive's list, as a side of a
  /// gmove or under xmp_desc_of. They are no Use.
  llvm::DenseSet<const clang::Expr *> objectNames;

  llvm::StringMap<std::vector<IndexSpace *>> spacesByName;
  llvm::DenseMap<const clang::Decl *, std::vector<GlobalArray *>> arraysByDeclaration;

  /// What the name means at token `at`, or null.
  IndexSpace *findSpace(llvm::StringRef name, TokenIndex at) const;
  GlobalArray *findArray(const clang::Decl *declaration, TokenIndex at) const;
  GlobalArray *findArray(const clang::Expr *name) const;
  /// The use that `expression` is, subscripts and all, or null.
  const Use *useAt(const clang::Expr *expression) const;
  /// The construct whose marker `node` is, or null.
  const Construct *constructAt(const clang::Stmt *node) const;
  /// The innermost `loop` directive around `node`, or null.
  const Nest *nestAround(const clang::Stmt *node) const;
  /// The region that holds the token, or null.
  const DeviceRegion *deviceRegionAt(TokenIndex token) const;
  /// Whether a statement, or a construct's marker, lies in a device region or holds one.
  bool isDeviceCode(const clang::Stmt *statement) const;

  TokenIndex begin(const clang::Stmt *node) const { return tokens.indexOf(node->getBeginLoc()); }
  TokenRange rangeOf(const clang::Expr *node) const {
    return tokens.rangeOf(node->getSourceRange());
  }
  unsigned lineOf(TokenIndex token) const;
  /// With the `;` at its end.
  TokenRange statementRange(const clang::Stmt *statement) const;
  /// The last token of `range`, or the placeholder if it ends with a directive.
  TokenIndex lastPrintedToken(TokenRange range) const;
  /// The user's tokens, for a message.
  std::string spell(const clang::Expr *expression) const;
  std::string spell(clang::QualType type) const;

  Constant constant(const clang::Expr *expression) const;
  /// Whether an initializer, which may be null, sets no bit.
  bool isAllZeros(const clang::Expr *value) const;
};

} // namespace penumbra
