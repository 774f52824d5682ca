// `left = right;` with sections, as a nest of loops over element numbers. Under `array`, each node
// runs only the numbers that it owns. If the sides may overlap, the right goes through scratch
// memory.
//
// A plain put or get is one call of the runtime instead. In any other assignment a remote section
// is fetched into scratch memory above the nest, or stored from there below it; one that is
// irregular, or not needed in full, is accessed element by element.
#include "translator/analysis/Dependences.h"
#include "translator/check/Coarrays.h"
#include "translator/check/Selections.h"
#include "translator/lower/Coarrays.h"
#include "translator/lower/Lower.h"
#include "translator/lower/Operands.h"
#include "translator/print/TokenPrinter.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;

class AssignmentWriter {
public:
  AssignmentWriter(Emitter &emitter, const ArrayAssignment &assignment)
      : emitter(emitter), program(emitter.program), assignment(assignment),
        site(emitter.site(program.begin(assignment.statement))), dimensions(assignment.rank) {}

  void write(const std::string &locals) {
    const TokenRange statement = program.statementRange(assignment.statement);
    if (assignment.isTransfer)
      return emitter.edits.replace(statement, "{ " + locals + transfer() + " }");

    for (const auto &[position, dimension] : llvm::enumerate(dimensions)) {
      dimension.counter = emitter.name(formatted("xmp_n{0}", position));
      setUp += formatted("xmprt_index {0} = 0;\n", dimension.counter);
    }
    evaluateSections();
    evaluateLeftSubscripts();
    if (assignment.construct)
      divide();
    evaluateScalars(assignment.statement->getRHS());
    reachRemoteSections();

    const std::string opening =
        "{ " + locals + setUp +
        (guards.empty() ? "{ " : "if (" + llvm::join(guards, " && ") + ") { ") + scalars;
    if (remoteLeft || (!isLeftBuffered && sidesMayOverlap(program, emitter.effects, assignment)))
      emitter.edits.replace(statement, opening + throughScratch() + afterLoops + " } }");
    else
      emitter.edits.wrap(statement, opening + loops() + "{ ", " }" + afterLoops + " } }");
  }

private:
  struct Dimension {
    std::string counter, section; // the left side's
    std::string owner, divided;   // under `array`: the template's dimension, and the section in it
    bool isCyclic = false;
  };

  std::string declare(StringRef type, const std::string &wanted, const std::string &value) {
    const std::string name = emitter.uniqueName(wanted);
    setUp += formatted("const {0} {1} = {2};\n", type, name, value);
    return name;
  }

  std::string sectionValue(const ArrayAssignment::Section &section, const std::string &name) {
    const auto [root, dimension] = rootOf(section.expression);
    const Extent extent = extentOf(program, root, dimension);
    const GlobalArray *array = program.findArray(root);
    const std::string end =
        !extent.isKnown ? "XMPRT_NONE"
        : extent.size   ? std::to_string(*extent.size)
        : array ? call("xmprt_extent", {emitter.descriptor(*array), std::to_string(dimension)})
                : emitter.declaredExtent(root, emitter.term(root), dimension);
    const auto part = [&](const Expr *written, const char *absent) {
      return written ? emitter.index(written) : absent;
    };
    const Subscript &subscript = section.subscript;
    std::string value = call("xmprt_triplet", {site, name, part(subscript.first, "0"),
                                               part(subscript.length, "XMPRT_NONE"),
                                               part(subscript.step, "1"), "0", end});
    if (assignment.isTransfer || !extent.isKnown || !extent.below || !extent.above)
      return value;
    return call("xmprt_inside",
                {site, name, value, std::to_string(-*extent.below),
                 *extent.above == 0 ? end : formatted("{0} + {1}", end, *extent.above)});
  }

  void evaluateSections() {
    for (const ArrayAssignment::Section &section : assignment.sections) {
      const std::string name = stringLiteral(program.spell(rootOf(section.expression).first));
      const std::string range = declare("xmprt_range", "xmp_section", sectionValue(section, name));
      ranges[section.expression] = range;
      if (assignment.isTransfer) {
        emitter.edits.replace(section.subscript.inside, call("xmprt_nth", {range, "0"}));
        continue;
      }
      Dimension &dimension = dimensions[section.position];
      if (dimension.section.empty())
        dimension.section = range;
      else
        setUp += call("xmprt_require_length", {site, name, range, dimension.section}) + ";\n";
      emitter.edits.replace(section.subscript.inside,
                            call("xmprt_nth", {range, dimension.counter}));
    }
  }

  /// They are read before anything is stored, and tested for ownership.
  void evaluateLeftSubscripts() {
    const Expr *left = assignment.statement->getLHS()->IgnoreParens();
    for (; postfixBase(left); left = postfixBase(left)) {
      leftElement = leftElement ? leftElement : program.useAt(left);
      const auto *subscript = dyn_cast<ArraySubscriptExpr>(left);
      if (subscript && !isSection(subscript) && !hasSection(program, subscript->getIdx())) {
        const std::string index =
            declare("xmprt_index", "xmp_index", emitter.index(subscript->getIdx()));
        emitter.edits.replace(program.rangeOf(subscript->getIdx()), index);
      }
    }
  }

  /// A scalar operand is evaluated once, and only where C would evaluate it.
  void evaluateScalars(const Expr *operand) {
    operand = operand->IgnoreParenImpCasts();
    if (isa<UnaryExprOrTypeTraitExpr>(operand))
      return;
    const bool isRemote =
        coindexedAt(program, storeTarget(operand) ? storeTarget(operand) : operand);
    if (!hasSection(program, operand) &&
        (isRemote || (operand->isPRValue() && operand->getType()->isScalarType()))) {
      if (!emitter.effects.hasOpaqueCall(operand) &&
          !operand->HasSideEffects(program.context, false))
        return;
      const std::string name = emitter.uniqueName("xmp_scalar"), value = emitter.term(operand);
      scalars += formatted("{0} const {1} = {2};\n", emitter.typeName(operand->getType(), value),
                           name, value);
      return emitter.edits.replace(program.rangeOf(operand), name);
    }
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(operand);
        subscript && isSection(subscript))
      return evaluateScalars(subscript->getBase());
    if (const Expr *object = objectOfSelector(operand))
      return evaluateScalars(object);
    const auto *binary = dyn_cast<BinaryOperator>(operand);
    const bool isConditional =
        isa<AbstractConditionalOperator>(operand) || (binary && binary->isLogicalOp());
    for (const Stmt *child : operand->children()) {
      if (const auto *inner = dyn_cast_or_null<Expr>(child))
        evaluateScalars(inner);
      if (isConditional)
        break;
    }
  }

  std::string transfer() {
    evaluateSections();
    const Expr *left = assignment.statement->getLHS()->IgnoreParens();
    const Expr *right = assignment.statement->getRHS()->IgnoreParenImpCasts();
    const ImagePlace target = takePlace(emitter, left);
    std::string source;
    if (hasSection(program, right) || assignment.rank == 0) {
      source = sideValue(emitter, right, takePlace(emitter, right), ranges);
    } else {
      const std::string type = emitter.typeName(assignment.statement->getType(), target.lvalue);
      source = call("XMPRT_SCALAR_SIDE", {declare(type, "xmp_scalar", emitter.term(right))});
    }
    return setUp + transferCode(site, sideValue(emitter, left, target, ranges), source);
  }

  void reachRemoteSections() {
    const Expr *left = assignment.statement->getLHS()->IgnoreParens();
    for (const Stmt *node : llvm::reverse(program.index.below(assignment.statement))) {
      const auto found = program.coindexed.find(node);
      if (found == program.coindexed.end() || !hasSection(program, node))
        continue;
      const Expr *operand = found->second.lvalue;
      ImagePlace place = takePlace(emitter, operand);
      place.image = declare("xmprt_index", "xmp_image", place.image);
      if (isRegularSection(program, operand) && isNeededInFull(operand))
        buffer(operand, place, operand == left);
      else if (operand == left)
        remoteLeft = place;
      else
        emitter.edits.replace(program.rangeOf(operand), loadCode(site, place));
    }
  }

  bool isNeededInFull(const Stmt *operand) const {
    for (; operand != assignment.statement; operand = program.index.parent(operand)) {
      const auto *binary = dyn_cast<BinaryOperator>(operand);
      if (isa<AbstractConditionalOperator>(operand) || (binary && binary->isLogicalOp()))
        return false;
    }
    return !assignment.construct;
  }

  /// Puts a dense copy in the place of a remote section.
  void buffer(const Expr *operand, const ImagePlace &place, bool isLeft) {
    std::string count = "1", element = "0";
    for (const Dimension &dimension : dimensions) {
      const std::string length = call("xmprt_length", {dimension.section});
      count += " * " + length;
      element = formatted("({0}) * {1} + {2}", element, length, dimension.counter);
    }
    const std::string copy = emitter.uniqueName("xmp_copy"), side = emitter.uniqueName("xmp_side");
    const std::string dense = call("XMPRT_DENSE_SIDE", {copy, count});
    scalars += formatted("{0} *const {1} = xmprt_allocate_scratch({2}, {3}, sizeof *{1});\n",
                         call("XMPRT_VALUE_TYPE", {place.lvalue}), copy, site, count) +
               formatted("const xmprt_side *const {0} = {1};\n", side,
                         sideValue(emitter, operand, place, ranges));
    if (!isLeft || assignment.statement->isCompoundAssignmentOp())
      scalars += transferCode(site, dense, side) + "\n";
    if (isLeft)
      afterLoops += "\n" + transferCode(site, side, dense);
    afterLoops += "\n" + call("xmprt_free_scratch", {copy}) + ";";
    isLeftBuffered |= isLeft;
    emitter.edits.replace(program.rangeOf(operand), formatted("{0}[{1}]", copy, element));
  }

  std::string declareOwner(const IndexSpace &on, unsigned axis, const std::string &offset) {
    return declare(
        "xmprt_owner", formatted("{0}_axis{1}_of", emitter.stem(on), axis),
        call("xmprt_owner_of", {site, emitter.descriptor(on), std::to_string(axis), offset}));
  }

  void requireOwner(const IndexSpace::Dimension &along, const std::string &owner,
                    const std::string &index) {
    guards.push_back(
        call(along.isCyclic() ? "xmprt_cyclic_owns" : "xmprt_block_owns", {owner, index}));
  }

  void divide() {
    if (leftElement)
      divideByLeftSide(*leftElement);
    else
      divideByTemplate(*assignment.construct);
    if (guards.empty() &&
        llvm::all_of(dimensions, [](const Dimension &d) { return d.owner.empty(); }))
      guards.push_back(
          call("xmprt_is_member",
               {site, referencePointer(emitter, *assignment.construct,
                                       assignment.construct->as<frontend::Array>()->on)}));
  }

  void divideByLeftSide(const Use &left) {
    const GlobalArray &array = *left.array;
    auto next = dimensions.begin();
    for (const auto &[i, subscript] : llvm::enumerate(left.subscripts)) {
      Dimension *dimension = isSection(subscript) ? &*next++ : nullptr;
      const std::optional<unsigned> axis = array.dimensions[i].axis;
      if (!axis)
        continue;
      const std::string owner = declareOwner(
          *array.with, *axis,
          call("xmprt_align_offset", {emitter.descriptor(array), std::to_string(i),
                                      emitter.descriptor(*array.with), std::to_string(*axis)}));
      if (dimension)
        *dimension = {dimension->counter, dimension->section, owner, dimension->section,
                      array.axisOf(i)->isCyclic()};
      else
        requireOwner(*array.axisOf(i), owner, emitter.index(subscript->getIdx()));
    }
  }

  void divideByTemplate(const Construct &construct) {
    const frontend::Reference &reference = construct.as<frontend::Array>()->on;
    const IndexSpace &on = construct.space(reference.name);
    const frontend::Subscript all{frontend::Subscript::Kind::Triplet, {}, {}, {}, {}};
    const bool isRound =
        reference.subscripts && reference.subscripts->notation == frontend::Notation::Round;
    auto next = dimensions.begin();
    for (const auto &[axis, along] : llvm::enumerate(on.dimensions)) {
      const frontend::Subscript &subscript =
          reference.subscripts ? reference.subscripts->items[axis] : all;
      if (subscript.kind == frontend::Subscript::Kind::Own)
        continue;
      const std::string owner = declareOwner(on, axis, "0");
      const std::string first = emitter.term(construct, subscript.first, "XMPRT_NONE");
      if (subscript.kind == frontend::Subscript::Kind::Index) {
        requireOwner(along, owner, first);
        continue;
      }
      const std::string triplet =
          call("xmprt_template_triplet",
               {owner, first, emitter.term(construct, subscript.bound, "XMPRT_NONE"),
                emitter.term(construct, subscript.step, "1"), isRound ? "1" : "0"});
      next->owner = owner;
      next->isCyclic = along.isCyclic();
      next->divided = declare("xmprt_range", "xmp_section",
                              call("xmprt_as_long_as", {owner, triplet, next->section}));
      ++next;
    }
  }

  /// The element numbers to run, where they are consecutive.
  static std::string elements(const Dimension &dimension) {
    return dimension.owner.empty()
               ? call("xmprt_all_elements", {dimension.section})
               : call("xmprt_block_elements", {dimension.owner, dimension.divided});
  }

  std::string loops() const {
    std::string bounds, headers;
    for (const Dimension &dimension : dimensions) {
      const std::string &n = dimension.counter, range = emitter.name(n + "_range");
      if (dimension.isCyclic) {
        headers += formatted("for ({0} = xmprt_next_owned({1}, {2}, 0); {0} < xmprt_length({2}); "
                             "{0} = xmprt_next_owned({1}, {2}, {0} + 1))\n",
                             n, dimension.owner, dimension.divided);
        continue;
      }
      bounds += formatted("const xmprt_range {0} = {1};\n", range, elements(dimension));
      headers += formatted("for ({0} = {1}.xmp_first; {0} < {1}.xmp_end; {0}++)\n", n, range);
    }
    return bounds + headers;
  }

  std::string throughScratch() const {
    const BinaryOperator *statement = assignment.statement;
    const std::string left = emitter.text(statement->getLHS()),
                      right = emitter.term(statement->getRHS());
    const std::string type =
        statement->isCompoundAssignmentOp()
            ? emitter.typeName(statement->getRHS()->getType().getUnqualifiedType(), "+" + right)
            : emitter.typeName(statement->getType(), left);
    Strings counts;
    for (const Dimension &dimension : dimensions)
      counts.push_back(dimension.isCyclic
                           ? call("xmprt_count_owned", {dimension.owner, dimension.divided})
                           : call("xmprt_length", {elements(dimension)}));
    const std::string scratch = emitter.name("xmp_scratch"), next = emitter.name("xmp_next");
    const std::string operation = statement->getOpcodeStr().str(), value = "*" + next + "++";
    const std::string store = remoteLeft ? storeCode(site, *remoteLeft, operation, value)
                                         : left + " " + operation + " " + value;
    return formatted(
               "{0} *const {1} = xmprt_allocate_scratch({2}, {3}, sizeof *{1}), *{4} = {1};\n",
               type, scratch, site, llvm::join(counts, " * "), next) +
           "{ " + loops() + formatted("*{0}++ = {1}; ", next, right) + "}\n" +
           formatted("{0} = {1};\n", next, scratch) + "{ " + loops() + store + "; }\n" +
           call("xmprt_free_scratch", {scratch}) + ";";
  }

  Emitter &emitter;
  const Program &program;
  const ArrayAssignment &assignment;
  std::string site, setUp, scalars, afterLoops;
  SectionRanges ranges;
  std::optional<ImagePlace> remoteLeft; // if it is stored element by element
  bool isLeftBuffered = false;
  Strings guards;
  std::vector<Dimension> dimensions;
  const Use *leftElement = nullptr; // if the left side is a global array
};

} // namespace

void lowerArrayAssignment(Emitter &emitter, const ArrayAssignment &assignment,
                          const std::string &locals) {
  AssignmentWriter(emitter, assignment).write(locals);
}

} // namespace penumbra
