// Array sections outside gmove, each of which must be part of an array assignment.
#include "translator/check/Check.h"
#include "translator/check/Selections.h"

namespace penumbra {
namespace {

using namespace clang;

/// What a subscript or a `.member` applies to, or null.
const Expr *postfixBase(const Expr *expression) {
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(expression))
    return subscript->getBase()->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<MemberExpr>(expression))
    return member->getBase()->IgnoreParenImpCasts();
  return nullptr;
}

/// The sections of one operand such as `a[0:n][k].m[:]`, left to right.
std::vector<const ArraySubscriptExpr *> sectionsOfOperand(const Expr *operand) {
  std::vector<const ArraySubscriptExpr *> sections;
  for (; operand; operand = postfixBase(operand))
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(operand);
        subscript && isSection(subscript))
      sections.insert(sections.begin(), subscript);
  return sections;
}

bool isStatement(const Program &program, const Expr *expression) {
  const Stmt *parent = program.index.parent(expression);
  if (const auto *branch = dyn_cast_or_null<IfStmt>(parent))
    return branch->getCond() != expression;
  if (const auto *loop = dyn_cast_or_null<ForStmt>(parent))
    return loop->getBody() == expression;
  if (const auto *loop = dyn_cast_or_null<WhileStmt>(parent))
    return loop->getBody() == expression;
  if (const auto *loop = dyn_cast_or_null<DoStmt>(parent))
    return loop->getBody() == expression;
  return isa_and_nonnull<CompoundStmt, LabelStmt, SwitchCase>(parent);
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
    if (sections.size() != assignment.rank)
      reject(program.begin(operand), "shapes differ: the left side has {0}, but this has {1}",
             counted(assignment.rank, "triplet"), sections.size());
    for (const auto &[position, section] : llvm::enumerate(sections)) {
      const Subscript subscript = subscriptOf(program, section);
      const auto [root, dimension] = rootOf(section);
      if (hasSection(program, section->getIdx()))
        reject(subscript.inside.begin, "the parts of a triplet must be scalars");
      if (program.findArray(root) && !assignment.construct)
        reject(program.begin(root),
               "a section of the global array '{0}' needs '#pragma xmp array' "
               "or 'gmove' before the assignment",
               program.spell(root));
      const Constant length = checkSubscript(program, root, dimension, subscript);
      if (shape.size() < assignment.rank)
        shape.push_back(length);
      else if (length && shape[position] && length != shape[position])
        reject(subscript.inside.begin, "shapes differ: {0} elements on the left, {1} here",
               *shape[position], *length);
      assignment.sections.push_back({section, subscript, static_cast<unsigned>(position)});
    }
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
}

} // namespace penumbra
