// Runs a stencil once, on symbols, to fill in its Footprint. Only the Interpret*.cpp files use it.
//
// Both sides of a condition are run, and a variable that they leave different becomes a choice. A
// loop's body is run once, after forgetting what the loop changes. Calls are followed.
#pragma once

#include "translator/analysis/Footprint.h"
#include "translator/analysis/Pointers.h"

namespace penumbra {

class Interpreter {
public:
  Interpreter(const Program &program, const Effects &effects, const Construct &stencil);

  Footprint run();

private:
  /// Part of a global array: all of it, a row, an element, or something inside an element.
  struct Place {
    const Use *name = nullptr, *use = nullptr;
    std::vector<Affine> indices = {};
    const clang::FieldDecl *member = nullptr;
    bool isInsideElement = false, isThroughPointer = false, isPassedOut = false;
    /// Inside an element, it is one of `entries` of its own size that a member holds.
    Affine entry = {};
    int64_t entries = 1, entrySize = 0;
    std::vector<UnprovedBound> unproved = {};
  };

  /// Nothing is known of one that is empty.
  struct Value {
    std::optional<Affine> number = {};
    std::vector<Place> places = {}; // where a pointer may point
    std::vector<Value> parts = {};  // of a struct or a table
    std::string text = {};          // C for an invariant struct or pointer
    std::string origin = {};        // and for a pointer into the same object
    bool pointsAtOwnVariable = false;
    bool isUnset = false;
  };

  /// What an lvalue designates.
  struct Object {
    enum class Kind { Other, Own, Element };
    Kind kind = Kind::Other;
    Value content = {};
    std::vector<Place> places = {};
    const clang::VarDecl *variable = nullptr; // the followed one that it is, or is part of
    std::string origin = {};                  // as in Value
  };

  struct State {
    std::map<const clang::VarDecl *, Value> variables;
    Facts facts;
    decltype(ArrayAccess::ownerIndices) ownerIndices;
    bool isReached = true;
  };
  using Outcome = std::pair<Value, Facts>;

  struct Switch {
    const clang::SwitchStmt *statement = nullptr;
    State onEntry, afterBreaks;
  };

  struct Frame {
    const clang::FunctionDecl *function = nullptr;
    std::vector<Outcome> results = {};
  };

  // InterpretStatements.cpp
  void noteChange(const clang::Expr *target);
  void findChanges(const clang::Stmt *root, llvm::DenseSet<const clang::Stmt *> &seen);
  void assumeEnclosingLoops();
  Constant constantOffset(const GlobalArray &array, unsigned dimension) const;
  void describeArrays();
  void walk(const clang::Stmt *statement);
  void walkConstruct(const Construct &construct);
  void walkBlock(const clang::CompoundStmt *block);
  void walkDeclarations(const clang::DeclStmt *declarations);
  void walkIf(const clang::IfStmt *choice);
  void walkSwitch(const clang::SwitchStmt *choice);
  void walkFor(const clang::ForStmt *loop);
  void walkCountedLoop(const LoopShape &shape, const Level *level);
  void walkRepeatedly(const clang::Stmt *whole, const clang::Expr *condition,
                      const clang::Stmt *body, const clang::Expr *increment);
  void arriveAt(const clang::LabelStmt *label);
  void walkAssembly(const clang::AsmStmt *assembly);
  void walkJump(const clang::Stmt *jump);
  void setOwnerIndex(const Construct &construct, const frontend::Reference &on, unsigned axis,
                     const Level *level);
  void forget(const clang::Stmt *root);
  State merge(State a, const State &b);
  Value join(const std::vector<Outcome> &outcomes);

  // InterpretExpressions.cpp
  Value evaluate(const clang::Expr *expression);
  Value evaluateOffRecord(const clang::Expr *expression);
  Affine number(const clang::Expr *expression);
  Value evaluateCast(const clang::CastExpr *cast);
  Value converted(Value value, clang::QualType type);
  void evaluateSizes(clang::QualType type);
  Value evaluateUnary(const clang::UnaryOperator *unary);
  Value evaluateBinary(const clang::BinaryOperator *binary);
  Value evaluateChoice(const clang::Expr *condition, const clang::Expr *ifTrue,
                       const clang::Expr *ifFalse);
  Value evaluateList(const clang::InitListExpr *list);
  Value evaluateCall(const clang::CallExpr *call);
  Value follow(const clang::FunctionDecl *callee, const std::vector<Value> &arguments);
  Value apply(clang::BinaryOperatorKind kind, const clang::Expr *leftExpression, const Value &left,
              const Value &right);
  Affine arithmetic(clang::BinaryOperatorKind kind, const Affine &left, const Affine &right,
                    bool isUnsigned);
  Affine nonlinear(clang::BinaryOperatorKind kind, const Affine &left, const Affine &right);
  /// The states in which the condition is true, and false.
  std::pair<State, State> test(const clang::Expr *condition);
  State assuming(clang::BinaryOperatorKind comparison, const std::optional<Affine> &difference);

  // InterpretMemory.cpp
  bool isFollowed(const clang::VarDecl *variable) const;
  bool isOwn(const clang::VarDecl *variable) const;
  bool isNameable(const clang::VarDecl *variable) const;
  bool mayChange(const clang::VarDecl *variable) const;
  bool isStable(const clang::Expr *expression) const;
  Value unknown(clang::QualType type);
  Value invariant(std::string text, clang::QualType type, const std::string &pointer = "");
  Object locate(const clang::Expr *lvalue);
  Object locateVariable(const clang::VarDecl *variable);
  void assumeAssignedValues(const clang::VarDecl *variable, const Affine &symbol);
  Object locateArray(const Use &use);
  Object locateMember(const clang::MemberExpr *member);
  Object locateSubscript(const clang::ArraySubscriptExpr *subscript);
  Object locateEntry(const clang::ArraySubscriptExpr *subscript, Object table, const Affine &index);
  static Object pointee(const Value &pointer);
  Value addressOf(const Object &object, const clang::Expr *decayed = nullptr);
  Value advanced(Value pointer, clang::QualType type, const Affine &distance);
  void advance(Place &place, const Affine &distance);
  Value reinterpreted(Value pointer, clang::QualType type);
  void loseTrack(Place &place);
  Affine subscriptValue(const clang::ArraySubscriptExpr *subscript);
  void evaluateSections(const ArrayAssignment &assignment);
  void setOwnerIndicesOfSections(const ArrayAssignment &assignment,
                                 const std::vector<Affine> &counters);
  Value load(const clang::Expr *lvalue, const Object &object);
  void store(const clang::Expr *lvalue, const Object &object, Value value);
  void record(const clang::Expr *at, const Object &object, bool reads, bool writes);
  void passToUnknown(const clang::CallExpr *call, const clang::Expr *argument, Value pointer,
                     llvm::ArrayRef<Value> arguments);
  std::optional<Affine> bytesGiven(const clang::CallExpr *call, llvm::ArrayRef<Value> arguments);
  bool keepsItsValue(const clang::Expr *size, const GlobalArray &array) const;
  std::optional<Affine> extentOf(const GlobalArray &array, unsigned dimension);
  Bindings visibleIntegers() const;

  const Program &program;
  const Effects &effects;
  const Construct &stencil;
  Footprint footprint;
  Symbols &symbols;

  State state;
  std::vector<Frame> frames; // the stencil's own first
  std::vector<const Nest *> nests;
  std::vector<Switch> switches;
  /// Variables and fields that the stencil or its callees declare, store to or take the address of.
  llvm::DenseSet<const clang::Decl *> changed, addressed;
  llvm::DenseMap<const clang::ArraySubscriptExpr *, Affine> sections;
  std::map<const clang::VarDecl *, Value> outerValues;
  llvm::StringMap<Affine> invariants;
  std::map<std::tuple<const clang::VarDecl *, Affine, int64_t, int64_t>, Value> lookUps;
  std::map<std::tuple<clang::BinaryOperatorKind, Affine, Affine>, Affine> operations;
  bool isOffRecord = false; // nothing is recorded
  /// Calls may multiply at each level of a call graph.
  int followedCalls = 0;
};

} // namespace penumbra
