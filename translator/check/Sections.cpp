// Array sections outside gmove, each of which must be part of an array assignment.
#include "translator/check/Check.h"
#include "translator/check/Coarrays.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/Selections.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace penumbra {
namespace {

using namespace clang;

/// The sections of one operand such as `a[0:n][k].m[:]`, left to right.
std::vector<const ArraySubscriptExpr *> sectionsOfOperand(const Expr *operand) {
  std::vector<const ArraySubscriptExpr *> sections;
  for (; operand; operand = postfixBase(operand))
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(operand);
        subscript && isSection(subscript))
      sections.insert(sections.begin(), subscript);
  return sections;
}

/// Whether a put or get can go as it stands, with at most a conversion between numbers.
bool isTransfer(const Program &program, const ArrayAssignment &assignment) {
  const Expr *left = assignment.statement->getLHS()->IgnoreParens();
  const Expr *right = assignment.statement->getRHS()->IgnoreParenImpCasts();
  if (assignment.construct || assignment.statement->getOpcode() != BO_Assign ||
      !isRegularSection(program, left))
    return false;
  if (!hasSection(program, right))
    return coindexedAt(program, left);
  const ASTContext &context = program.context;
  return (coindexedAt(program, left) || coindexedAt(program, right)) &&
         isRegularSection(program, right) &&
         (context.hasSameUnqualifiedType(left->getType(), right->getType()) ||
          (isNumeric(context, left->getType()) && isNumeric(context, right->getType())));
}

class AssignmentChecker {
public:
  AssignmentChecker(const Program &program, ArrayAssignment &assignment)
      : program(program), assignment(assignment) {}

  void check() {
    const Expr *left = assignment.statement->getLHS()->IgnoreParens();
    assignment.rank = sectionsOfOperand(left).size();
    if (assignment.rank == 0)
      reject(program.begin(left), "a section can be assigned only to a section");
    assignment.isTransfer = isTransfer(program, assignment);
    addOperand(left);
    // Parents come first, so each operand is met at its last section.
    for (const Stmt *node : program.index.below(assignment.statement)) {
      if (const auto *section = dyn_cast<ArraySubscriptExpr>(node);
          section && isSection(section) && !isAdded(section))
        addOperand(section);
      if (node != assignment.statement && storeTarget(node) && hasSection(program, node))
        reject(program.begin(node), "an array assignment is a statement, and has no value");
    }
    if (assignment.construct)
      checkTemplateShape(left);
  }

private:
  bool isAdded(const ArraySubscriptExpr *section) const {
    return llvm::any_of(assignment.sections,
                        [&](const auto &s) { return s.expression == section; });
  }

  void addOperand(const Expr *operand) {
    const std::vector<const ArraySubscriptExpr *> sections = sectionsOfOperand(operand);
    if (sections.size() != assignment.rank && !assignment.isTransfer)
      reject(program.begin(operand), "shapes differ: the left side has {0}, but this has {1}",
             counted(assignment.rank, "triplet"), sections.size());
    const bool isLeft = shape.empty();
    Constant count = 1;
    for (const auto &[position, section] : llvm::enumerate(sections)) {
      const Subscript subscript = subscriptOf(program, section);
      const auto [root, dimension] = rootOf(section);
      if (hasSection(program, section->getIdx()))
        reject(subscript.inside.begin, "the parts of a triplet must be scalars");
      if (program.findArray(root) && assignment.isTransfer)
        reject(program.begin(root),
               "a put or a get cannot move a section of the global array '{0}'; take the address "
               "of its first element, and a section of that pointer",
               program.spell(root));
      if (program.findArray(root) && !assignment.construct)

        reject(program.begin(root),
               "a section of the global array '{0}' needs '#pragma xmp array' "
               "or 'gmove' before the assignment",
               program.spell(root));
      const Constant length =
          checkSubscript(program, root, dimension, subscript, assignment.isTransfer);
      count = count && length ? llvm::checkedMul(*count, *length) : std::nullopt;
      if (isLeft)
        shape.push_back(length);
      else if (!assignment.isTransfer && length && shape[position] && length != shape[position])
        reject(subscript.inside.begin, "shapes differ: {0} elements on the left, {1} here",
               *shape[position], *length);
      assignment.sections.push_back({section, subscript, static_cast<unsigned>(position)});
    }
    if (isLeft)
      leftCount = count;
    else if (count && leftCount && count != leftCount)
      reject(program.begin(operand),
             "the sections differ in size: {0} elements on the left, {1} here", *leftCount, *count);
  }

  /// A global left side divides the work itself; a local one follows the template.
  void checkTemplateShape(const Expr *left) const {
    const Construct &construct = *assignment.construct;
    const frontend::Reference &on = construct.as<frontend::Array>()->on;
    for (; left; left = postfixBase(left))
      if (const Use *use = program.useAt(left)) {
        for (const ArraySubscriptExpr *subscript : use->subscripts)
          if (!isSection(subscript) && hasSection(program, subscript->getIdx()))
            reject(program.begin(subscript->getIdx()),
                   "a section as the subscript of a global left side is not implemented");
        return;
      }
    const size_t triplets =
        !on.subscripts ? construct.space(on.name).dimensions.size()
                       : llvm::count_if(on.subscripts->items, [](const frontend::Subscript &s) {
                           return s.kind == frontend::Subscript::Kind::Triplet;
                         });
    if (triplets != assignment.rank)
      reject(construct.parsed->token(on.name),
             "shapes differ: the template has {0}, the assignment {1}",
             counted(triplets, "triplet"), assignment.rank);
  }

  const Program &program;
  ArrayAssignment &assignment;
  std::vector<Constant> shape;
  Constant leftCount;
};

void addAssignmentAround(Program &program, const ArraySubscriptExpr *section, const Stmt *whole) {
  const auto *statement = dyn_cast<BinaryOperator>(whole);
  if (!statement || !statement->isAssignmentOp() || !isStatement(program, statement))
    reject(subscriptOf(program, section).inside.begin,
           "an array section may stand only in an assignment statement, 'section = expression;'");
  const Construct *construct = program.constructAt(program.index.parent(statement));
  if (construct && construct->as<frontend::Gmove>())
    return;
  ArrayAssignment &assignment = program.assignments[statement];
  assignment.statement = statement;
  assignment.construct = construct && construct->as<frontend::Array>() ? construct : nullptr;
  AssignmentChecker(program, assignment).check();
}

/// A put or get of a large struct goes from memory to memory, and not through the stack.
void addStructTransfer(Program &program, const Coindexed &reference) {
  constexpr uint64_t mostBitsByValue = 2048;
  const auto *statement = dyn_cast_or_null<BinaryOperator>(program.index.user(reference.lvalue));
  if (!statement || statement->getOpcode() != BO_Assign || !isStatement(program, statement) ||
      !statement->getType()->isRecordType() || hasSection(program, statement) ||
      program.context.getTypeSize(statement->getType()) <= mostBitsByValue ||
      !statement->getRHS()->IgnoreParenImpCasts()->isLValue())
    return;
  ArrayAssignment &assignment = program.assignments[statement];
  assignment.statement = statement;
  assignment.isTransfer = true;
  program.coindexed.at(reference.lvalue).isValue = false;
}

} // namespace

void findArrayAssignments(Program &program, Diagnostics &diagnostics) {
  llvm::DenseSet<const Stmt *> done;
  for (const DescriptorQuery &query : program.descriptorQueries)
    done.insert(program.index.below(query.expression).begin(),
                program.index.below(query.expression).end());
  for (const Stmt *node : program.index.all()) {
    const auto *section = dyn_cast<ArraySubscriptExpr>(node);
    if (!section || !isSection(section) || done.contains(section))
      continue;
    const Stmt *whole = section;
    while (isa_and_nonnull<Expr>(program.index.parent(whole)))
      whole = program.index.parent(whole);
    done.insert(program.index.below(whole).begin(), program.index.below(whole).end());
    diagnostics.attempt([&] { addAssignmentAround(program, section, whole); });
  }
  for (const auto &[lvalue, reference] : program.coindexed)
    addStructTransfer(program, reference);
}

} // namespace penumbra
