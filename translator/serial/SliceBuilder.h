// Turns C into the instructions of a slice. Only the Slice*.cpp files use it.
//
// Integers and pointers get a register each, and a struct one for each such member. Floating-point
// values get none. A variable that holds an array, or whose address is taken, lies in memory.
#pragma once

#include "translator/serial/Slice.h"

namespace penumbra {

class SliceBuilder {
public:
  SliceBuilder(const Program &program, const Effects &effects, Slices &slices)
      : program(program), effects(effects), slices(slices) {}

  Slice buildNest(const SliceRequest &given);
  Slice buildFunction(const clang::FunctionDecl *function);

private:
  using Registers = llvm::SmallVector<int, 2>;
  static constexpr int none = -1;

  /// What an lvalue designates.
  struct Place {
    bool isInMemory = false;
    Registers registers = {};
    int address = none;
    bool isRecorded = true;       // not if it is constant, or the kernel has a copy
    bool mayHoldPointers = false; // between it and the next one that the same code touches
    bool isBitField = false;
    int array = none; // the address of the named array that it lies in, and its size
    int64_t arrayBytes = 0;
  };

  /// An integer or pointer inside a value.
  struct Leaf {
    std::string path;
    int64_t offset = 0;
    clang::QualType type;
    bool isBitField = false;
  };

  // SliceStatements.cpp
  Slice finish(llvm::ArrayRef<int> kept);
  void findAddressed(const clang::Stmt *root);
  void bindOuterVariables();
  void walk(const clang::Stmt *statement);
  void walkDeclaration(const clang::VarDecl *variable);
  void walkBody(const clang::Stmt *body);
  void walkLoop(const clang::Expr *condition, const clang::Stmt *body,
                const clang::Expr *increment);
  void walkBoxedLoop(const clang::ForStmt *loop, int position);
  void walkSwitch(const clang::SwitchStmt *choice);
  void emitTest(const clang::Expr *condition);
  void branch(int condition, llvm::function_ref<void()> ifTrue, llvm::function_ref<void()> ifFalse);
  int constantTable(const clang::VarDecl *variable);

  // SliceExpressions.cpp
  int emit(xmprt_operation operation, int left = none, int right = none, int64_t value = 0);
  void emitInto(int target, xmprt_operation operation, int left = none, int right = none,
                int64_t value = 0);
  int constant(int64_t value) { return emit(XMPRT_OP_CONSTANT, none, none, value); }
  int addressOf(std::variant<std::string, const clang::FunctionDecl *> address);
  std::vector<Leaf> leavesOf(clang::QualType type) const;
  Registers unknown(clang::QualType type);
  void assign(const Registers &to, const Registers &from);
  Registers copyOf(const Registers &from);
  Registers evaluate(const clang::Expr *expression);
  int number(const clang::Expr *expression);
  int truthOf(const clang::Expr *condition);
  Registers evaluateCast(const clang::CastExpr *cast);
  Registers evaluateUnary(const clang::UnaryOperator *unary);
  Registers evaluateBinary(const clang::BinaryOperator *binary);
  Registers evaluateChoice(const clang::Expr *condition, const clang::Expr *ifTrue,
                           const clang::Expr *ifFalse, clang::QualType type);
  Registers evaluateList(const clang::InitListExpr *list);
  Registers evaluateCall(const clang::CallExpr *call);
  std::optional<Registers> evaluateLibraryCall(const clang::CallExpr *call);
  int arithmetic(clang::BinaryOperatorKind kind, int left, clang::QualType leftType, int right,
                 clang::QualType rightType, clang::QualType type);
  int converted(int value, clang::QualType type);
  int sizeOf(clang::QualType type);
  void noteSizes(clang::QualType type);
  Place locate(const clang::Expr *lvalue);
  Place locateVariable(const clang::DeclRefExpr *name);
  Place locateMember(const clang::MemberExpr *member);
  Place pointee(const clang::Expr *pointer, const clang::Expr *subscript);
  int settledAddress(const Place &place);
  Registers load(const clang::Expr *lvalue, const Place &place);
  void store(const clang::Expr *lvalue, const Place &place, const Registers &value);

  const Program &program;
  const Effects &effects;
  Slices &slices;
  const SliceRequest *request = nullptr; // null in a function
  Slice slice;
  llvm::DenseMap<const clang::VarDecl *, Place> variables;
  llvm::DenseSet<const clang::VarDecl *> addressed;
  /// The bytes of each variable-length array type, by the expression of its extent.
  llvm::DenseMap<const clang::Expr *, int> sizes;
  bool isAboveKernel = false; // what is read now is read before the kernel runs
  bool isInSwitch = false;    // the innermost statement that `break` leaves
};

} // namespace penumbra
