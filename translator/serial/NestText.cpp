#include "translator/serial/NestText.h"

#include "translator/check/ElementTypes.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/check/Updates.h"
#include "translator/kernels/Outline.h"
#include "translator/kernels/Types.h"
#include "translator/print/FilePrinter.h"
#include "translator/print/TokenPrinter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace penumbra {

using namespace clang;
using Kind = Scalar::Kind;

/// Below this many iterations, asking the runtime costs more than the loop. An exact sum costs more
/// to start and to round, and its limit never moves, so that its bits do not depend on the ranks.
constexpr int leastIterations = 32, leastExactTerms = 1024;
/// Even under XMP_DIVIDE=always: a shorter sum is likely one over the neighbours of a point.
constexpr int leastForcedTerms = 24;
/// In iterations, and in terms of one. Their product must be below XMPRT_EXACT_BUFFER.
constexpr size_t stripLength = 160, mostTermsInStrips = 3;

NestText::NestText(Emitter &emitter, const SerialNest &nest, SlicePrinter &slices,
                   UntestedCopies &copies)
    : emitter(emitter), program(emitter.program), nest(nest),
      resultsName(emitter.name("xmp_results")) {
  const llvm::SaveAndRestore own(emitter.edits, Edits());
  const llvm::SaveAndRestore unmoved(emitter.movedText);
  const llvm::SaveAndRestore unchanged(emitter.pragmaChanges);
  text.emplace(emitter, nest.outline);
  copies.redirectCalls(nest.statement);
  for (const Scalar &scalar : nest.scalars)
    if (scalar.kind != Kind::Scratch || !emitter.effects.isPrivate(scalar.variable))
      results.push_back(&scalar);
  for (const Scalar *scalar : results)
    lowerScalar(*scalar);
  lowerLoops();
  text->takeBody();
  if (!results.empty())
    text->addArgument("xmprt_result *" + resultsName, resultsName);
  Strings flags;
  if (nest.isThreaded)
    flags.emplace_back("XMPRT_THREADED");
  if (nest.slice.writesText)
    flags.emplace_back("XMPRT_WRITES_TEXT");
  text->print(std::vector<unsigned>(nest.loops.size()), llvm::join(flags, " | "));

  name = emitter.uniqueName(formatted("xmp_serial{0}", program.lineOf(nest.outline.tokens.begin)));
  const bool hasExactSum =
      llvm::any_of(results, [&](const Scalar *scalar) { return kindOf(*scalar) == "EXACT_SUM"; });
  const std::string slice = slices.print(nest.slice, name + "_slice");
  const bool hasInnerLoops = !nest.loops.empty() && program.index.contains<ForStmt, WhileStmt>(
                                                        nest.loops.back().loop->getBody());
  isSumOverOneLoop = hasExactSum && nest.loops.size() == 1 && !hasInnerLoops && !nest.isThreaded;
  const int least = nest.loops.empty() || nest.isThreaded ? 1
                    : hasExactSum && !hasInnerLoops       ? leastExactTerms
                                                          : leastIterations;
  emitter.prologue += "static xmprt_serial_nest " + name + ";\n";
  emitter.epilogue += "static xmprt_serial_nest " + name + " = {" +
                      formatted("&{0}, &{1}, {2}, {3}, 0", text->descriptor, slice, least,
                                nest.hasInnerNests ? 1 : 0) +
                      "};\n";
}

void NestText::lowerBounds(const LoopShape &shape, const std::string &range) {
  const std::string variable = shape.variable->getName().str();
  emitter.edits.replace(program.rangeOf(shape.first),
                        formatted("(__typeof__({0})){1}.xmp_first", variable, range));
  emitter.edits.replace(program.rangeOf(shape.loop->getCond()),
                        formatted("{0} {1} (__typeof__({0})){2}.xmp_end", variable,
                                  shape.countsDown ? ">" : "<", range));
}

static TokenRange withOwnPragmas(const Program &program, const ForStmt *loop) {
  return {startOfLoopPragmas(program, loop), program.statementRange(loop).end};
}

static bool carriesScalar(const Program &program, const ForStmt *loop) {
  return program.index.any<Expr>(loop->getBody(), [&](const Expr *store) {
    const VarDecl *variable = storeTarget(store) ? variableOf(storeTarget(store)) : nullptr;
    return variable && !program.statementRange(loop->getBody())
                            .contains(program.tokens.indexOf(variable->getLocation()));
  });
}

void NestText::lowerLoops() {
  for (const ForStmt *loop : nest.independentLoops)
    emitter.edits.prepend(program.begin(loop), carriesScalar(program, loop)
                                                   ? "XMPRT_INDEPENDENT_BUT_FOR_SCALARS "
                                                   : "XMPRT_INDEPENDENT ");
  for (const auto &[k, shape] : llvm::enumerate(nest.loops)) {
    const std::string whole = formatted("{0}[{1}]", text->box, k), part = emitter.name("xmp_part");
    const bool isLast = k + 1 == nest.loops.size();
    if (isLast && !beforeStrip.empty()) {
      lowerBounds(shape, part);
      emitter.edits.wrap(
          withOwnPragmas(program, shape.loop),
          "{ " +
              penumbra::call("XMPRT_FOR_EACH_STRIP", {part, whole, std::to_string(stripLength)}) +
              " { " + beforeStrip + "{\n",
          " } " + afterStrip + "} }");
    } else if (isLast && (!nest.edgeCases.wraps.empty() || !nest.edgeCases.tests.empty())) {
      lowerBounds(shape, part);
      lowerEdgeCases(shape, whole, part);
    } else {
      lowerBounds(shape, whole);
    }
  }
}

/// The loop as it was written runs the ends, and a copy without the edge cases the interior.
void NestText::lowerEdgeCases(const LoopShape &shape, const std::string &whole,
                              const std::string &part) {
  const std::string counter = shape.variable->getName().str(), seen = emitter.name("xmp_seen"),
                    edges = emitter.name("xmp_edges");
  const auto typeOf = [&](QualType type) {
    return emitter.typeName(type.getCanonicalType().getUnqualifiedType(), "");
  };
  Strings probes;
  const auto probe = [&](const std::string &value) {
    const auto found = llvm::find(probes, value);
    return formatted("{0}[{1}]", seen,
                     found != probes.end() ? found - probes.begin()
                                           : (probes.push_back(value), probes.size() - 1));
  };
  const auto operatorOf = [&](const Expr *expression) {
    const auto *binary = dyn_cast<BinaryOperator>(expression);
    return program
        .rangeOf(binary ? binary->getLHS() : cast<ConditionalOperator>(expression)->getCond())
        .end;
  };
  // The store around it may have been rewritten, as for an exact sum.
  const auto isIntact = [&](const Expr *expression) {
    const TokenRange tokens = program.rangeOf(expression);
    const Edit *first = emitter.edits.find(tokens.begin),
               *last = emitter.edits.find(tokens.end - 1);
    return (!first || first->before.empty()) && (!last || last->after.empty()) &&
           !emitter.edits.find(operatorOf(expression));
  };
  Edits interior = emitter.edits;
  for (const BinaryOperator *test : llvm::make_filter_range(nest.edgeCases.tests, isIntact)) {
    const std::string left = emitter.term(test->getLHS()), right = emitter.term(test->getRHS());
    const std::string holds = probe(
        test->isEqualityOp() ? formatted("{0} == {1} ? {2}.end + 2 : {0} < {1}", left, right, edges)
                             : emitter.term(test));
    interior.replace(program.rangeOf(test), !test->isEqualityOp()        ? "(int)" + holds
                                            : test->getOpcode() == BO_NE ? "1"
                                                                         : "0");
  }
  for (const Expr *wrap : llvm::make_filter_range(nest.edgeCases.wraps, isIntact))
    interior.replace(program.rangeOf(wrap),
                     formatted("(({0}){1} + ({0}){2})", typeOf(wrap->getType()), counter,
                               probe(formatted("(xmprt_index){0} - (xmprt_index){1}",
                                               emitter.term(wrap), counter))));
  std::set<std::string> guards = {"1"};
  for (const Expr *divisor : nest.edgeCases.divisors)
    guards.insert(emitter.term(divisor) + " > 0");
  std::string notes;
  for (const auto &[k, value] : llvm::enumerate(probes))
    notes += formatted("xmprt_note_probe(&{0}, {1} + {2}, {3}); ", edges, seen, k, value);
  const TokenRange tokens = withOwnPragmas(program, shape.loop);
  emitter.edits.wrap(
      tokens,
      formatted("{{ xmprt_index {0}[{1}] = {{0}; xmprt_range {2}; xmprt_edges {3} = "
                "xmprt_edges_of({4}, {5});\n",
                seen, probes.size() + 1, part, edges, whole, llvm::join(guards, " && ")) +
          formatted("while (xmprt_next_probe(&{0})) {{ XMPRT_HIDING(const {1} {2} XMPRT_UNUSED = "
                    "({1})xmprt_probed_turn(&{0})) {3}}\n",
                    edges,
                    typeOf(shape.variable->getType()->isEnumeralType() ? program.context.IntTy
                                                                       : shape.variable->getType()),
                    counter, notes) +
          formatted("for ({0}.end = 0; {0}.end < 2; {0}.end++) {{ {1} = xmprt_edge(&{0}); {{\n",
                    edges, part),
      formatted(" } if ({0}.end == 1 || {0}.width == 0) break; {1} = xmprt_interior(&{0});", edges,
                part) +
          printTokensWithLines(program.tokens, interior, tokens) + "\n" +
          lineDirective(program.tokens, tokens.end - 1) + "} }");
}

/// So that the loop vectorises. Returns false if one iteration may add too many terms.
bool NestText::lowerExactSumInStrips(const Scalar &scalar, const std::string &sum) {
  size_t termCount = 0;
  for (const Expr *store : scalar.stores) {
    const Stmt *loop = store;
    while (!isa<ForStmt, WhileStmt, DoStmt>(loop))
      loop = program.index.parent(loop);
    if (loop != nest.loops.back().loop)
      return false;
    termCount += termsOf(program, store)->size();
  }
  if (termCount > mostTermsInStrips || nest.isThreaded || scalar.type()->isAnyComplexType())
    return false;
  const std::string next = emitter.uniqueName("xmp_term");
  beforeStrip += formatted("xmprt_double *{0} = xmprt_exact_reserve(&{1}, {2}); ", next, sum,
                           termCount * stripLength);
  afterStrip += formatted("xmprt_exact_commit(&{0}, {1}); ", sum, next);
  for (const Expr *store : scalar.stores) {
    Strings stores;
    const std::vector<SumTerm> terms = *termsOf(program, store);
    for (const auto &[value, isSubtracted] : terms)
      stores.push_back(formatted("*{0}++ = {1}(xmprt_double)({2})", next, isSubtracted ? "-" : "",
                                 emitter.text(value)));
    emitter.edits.replace(program.rangeOf(store), "(" + commaSeparated(stores) + ")");
  }
  return true;
}

std::string NestText::kindOf(const Scalar &scalar) const {
  static constexpr const char *names[] = {"SCRATCH", "LAST", "RUNNING", "SUM", "AND",
                                          "OR",      "XOR",  "MAX",     "MIN", "PLACE"};
  const Sums sums = scalar.kind == Kind::Sum && scalar.type()->isFloatingType()
                        ? emitter.request.sums
                        : Sums::Fast;
  return sums == Sums::Exact    ? "EXACT_SUM"
         : sums == Sums::Serial ? "SERIAL_SUM"
                                : names[static_cast<int>(scalar.kind)];
}

void NestText::lowerExactSum(const Scalar &scalar, const std::string &result,
                             const std::string &number) {
  const bool isComplex = scalar.type()->isAnyComplexType();
  const std::string sum = emitter.name("xmp_sum" + number), parts = isComplex ? sum + "[0:2]" : sum;
  text->beforeBody += formatted("xmprt_exact_sum {0}{1};\n", sum, isComplex ? "[2]" : "");
  for (int part = 0; part < (isComplex ? 2 : 1); part++) {
    const std::string address = isComplex ? formatted("{0} + {1}", sum, part) : "&" + sum;
    text->beforeBody += "xmprt_exact_clear(" + address + ");\n";
    text->afterBody += formatted("xmprt_exact_merge({0}.sum + {1}, {2});\n", result, part, address);
  }
  if (lowerExactSumInStrips(scalar, sum))
    return;
  for (const Expr *store : scalar.stores) {
    Strings additions;
    const std::vector<SumTerm> terms = *termsOf(program, store);
    for (const auto &[value, isSubtracted] : terms)
      additions.push_back(formatted(isComplex ? "xmprt_exact_add_complex({0}, {1}({3})({2}))"
                                              : "xmprt_exact_add(&{0}, {1}({3})({2}))",
                                    sum, isSubtracted ? "-" : "", emitter.text(value),
                                    isComplex ? "xmprt_complex" : "xmprt_double"));
    emitter.edits.replace(program.rangeOf(store), "(" + commaSeparated(additions) + ")");
  }
  const TokenRange tokens = nest.outline.tokens;
  for (const auto &[token, pragma] :
       llvm::make_range(program.tokens.pragmas.lower_bound(tokens.begin),
                        program.tokens.pragmas.lower_bound(tokens.end)))
    if (const auto openMP = OpenMPPragma::read(program, pragma);
        openMP && llvm::is_contained(pragma.words, program.spell(scalar.mentions.front()))) {
      // Vector lanes would each get a buffer of their own.
      Emitter::PragmaChange &change = emitter.pragmaChanges[&pragma];
      change.isDropped = !openMP->has("for");
      change.added.push_back("reduction(xmprt_exact : " + parts + ")");
    }
}

void NestText::lowerScalar(const Scalar &scalar) {
  const std::string number = std::to_string(llvm::find(results, &scalar) - results.begin());
  const std::string result = formatted("{0}->{1}[{2}]", text->arguments, resultsName, number);
  if (kindOf(scalar) == "EXACT_SUM")
    return lowerExactSum(scalar, result, number);
  std::string variable = program.spell(scalar.mentions.front());
  if (!scalar.variable) {
    variable = emitter.name("xmp_reduced" + number);
    const std::string type =
        *spellAbove(program, program.index.function(nest.statement), scalar.type());
    for (const Expr *mention : scalar.mentions)
      emitter.edits.replace(program.rangeOf(mention), variable);
    text->beforeBody += formatted("{0} {1} = *({0} *){2}.address;\n", type, variable, result);
    text->afterBody += formatted("*({0} *){1}.address = {2};\n", type, result, variable);
  }
  const bool isExtreme = scalar.kind == Kind::Max || scalar.kind == Kind::Min;
  if (scalar.kind != Kind::Last && !isExtreme)
    return;
  // A rank's starting value can only win a tie, or bring back a maximum that a NaN has ended.
  if (isExtreme && (nest.isThreaded || !(scalar.takesTies || scalar.takesNaN))) {
    text->afterBody += result + ".flags |= XMPRT_WAS_SET;\n";
    return;
  }
  const std::string flags = emitter.name("xmp_flags" + number);
  text->beforeBody += "int " + flags + " = 0;\n";
  text->afterBody += formatted("{0}.flags |= {1};\n", result, flags);
  for (const Expr *store : scalar.stores)
    if (scalar.takesNaN)
      emitter.edits.wrap(
          program.rangeOf(store), "(",
          formatted(
              ", {0} |= __builtin_isnan({1}) ? XMPRT_WAS_SET | XMPRT_WAS_NAN : XMPRT_WAS_SET)",
              flags, variable));
    else if (assignedValue(store))
      emitter.edits.wrap(program.rangeOf(store), "(" + flags + " = XMPRT_WAS_SET, ", ")");
}

std::string NestText::rangeOf(const LoopShape &shape) const {
  const int64_t step = *constantStep(program, shape);
  const std::string type =
      emitter.typeName(shape.variable->getType().getUnqualifiedType()->isEnumeralType()
                           ? program.context.IntTy
                           : shape.variable->getType().getUnqualifiedType(),
                       "");
  const std::string range =
      formatted("xmprt_make_range((xmprt_index)({0}){1}, (xmprt_index){2} + {3}, {4})", type,
                emitter.term(shape.first), emitter.term(shape.bound),
                !shape.includesBound ? 0
                : shape.countsDown   ? -1
                                     : 1,
                step);
  // To an unsigned comparison a negative number is huge. Such a loop is left to the plain path.
  const bool comparesUnsigned = cast<BinaryOperator>(shape.loop->getCond()->IgnoreParens())
                                    ->getLHS()
                                    ->getType()
                                    ->isUnsignedIntegerType();
  return comparesUnsigned ? penumbra::call("xmprt_unless_negative", {range}) : range;
}

std::string NestText::resultsCode() const {
  Strings values;
  for (const Scalar *scalar : results) {
    Strings flags = {"0"};
    for (const auto &[isSet, flag] : {std::pair(scalar->takesTies, "XMPRT_TAKES_TIES"),
                                      std::pair(scalar->takesNaN, "XMPRT_TAKES_NAN"),
                                      std::pair(scalar->ignoresNaN, "XMPRT_IGNORES_NAN")})
      if (isSet)
        flags.emplace_back(flag);
    const std::string lvalue = program.spell(scalar->mentions.front());
    const ptrdiff_t link = scalar->extreme ? llvm::find(results, scalar->extreme) - results.begin()
                                           : nest.slice.runningRegisters.lookup(scalar->variable);
    values.push_back("{" +
                     commaSeparated({"&" + lvalue, runtimeTypeName(program.context, scalar->type()),
                                     "sizeof " + lvalue, "XMPRT_RESULT_" + kindOf(*scalar),
                                     llvm::join(flags, " | "), std::to_string(link), "0"}) +
                     "}");
  }
  // A helper could read the variable of the outermost loop, if that is global.
  if (const LoopShape *outer = nest.loops.empty() ? nullptr : &nest.loops.front();
      outer && !emitter.effects.isPrivate(outer->variable))
    values.push_back("{" +
                     formatted("&{0}, XMPRT_OPAQUE, sizeof {0}, XMPRT_RESULT_SCRATCH, 0, 0, 0",
                               outer->variable->getName()) +
                     "}");
  return values.empty()
             ? ""
             : "xmprt_result " + resultsName + "[] = {" + commaSeparated(values) + "};\n";
}

std::string NestText::call(const std::string &done, const std::string &testsOfLoads) const {
  const std::string &box = text->box;
  std::string code = nest.loops.empty() ? "if (xmprt_queue.is_open && xmprt_wants_small_work) {\n"
                                        : "if (xmprt_queue.is_open) {\n";
  std::string iterations = "1.0", finals;
  if (!nest.loops.empty())
    code += formatted("xmprt_range {0}[{1}];\n", box, nest.loops.size());
  for (const auto &[k, shape] : llvm::enumerate(nest.loops)) {
    code += formatted("{0}[{1}] = ", box, k) +
            (k > 0 ? formatted("xmprt_is_empty({0}[{1}]) ? {0}[{1}] : ", box, k - 1) : "") +
            rangeOf(shape) + ";\n";
    iterations += formatted(" * (xmprt_double)xmprt_length({0}[{1}])", box, k);
    if (nest.isCounterLive[k] && !emitter.effects.isPrivate(shape.variable))
      finals += formatted("xmprt_before_use(&{0}, sizeof {0}, XMPRT_STORES);\n",
                          shape.variable->getName());
    if (nest.isCounterLive[k])
      finals += formatted("{0} = (__typeof__({0}))xmprt_after({1}[{2}]);\n",
                          shape.variable->getName(), box, k);
  }
  const std::string isLong =
      isSumOverOneLoop ? formatted("{0} >= {1} && ", iterations, leastForcedTerms) : "";
  code += formatted("if ({2}xmprt_is_worth_asking(&{0}, {1})) ", name, iterations, isLong) + "{\n";
  code += testsOfLoads;
  const std::string declared = resultsCode();
  Strings inputs = nest.slice.inputs;
  // Values that decide no address must not make a call look new.
  for (auto [input, need] : llvm::zip_equal(inputs, nest.slice.parameterNeeds))
    input = need == XMPRT_UNUSED_VALUE ? "0" : input;
  code += declared + text->argumentsCode() + done + " = " +
          penumbra::call(
              "xmprt_run_nest",
              {"&" + name, "&" + text->arguments, nest.loops.empty() ? "0" : box,
               arrayLiteral("xmprt_index", inputs),
               declared.empty() ? "0" : formatted("(int)(sizeof {0} / sizeof *{0})", resultsName),
               declared.empty() ? "0" : resultsName}) +
          ";\n";
  return code + (finals.empty() ? "" : "if (" + done + ") {\n" + finals + "}\n") + "} }\n";
}

} // namespace penumbra
