#include "translator/kernels/Outline.h"

#include "translator/analysis/Calls.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/kernels/Types.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;
using Kind = Capture::Kind;

constexpr int64_t mostCopiedBytes = 512, mostAlignment = 64;
constexpr size_t mostInlinedNodes = 20000;

/// Obstacles are thrown as mistakes.
class Outliner {
public:
  Outliner(const Program &program, const Effects &effects, const OutlineRequest &request)
      : program(program), effects(effects), request(request),
        function(program.index.function(request.body)),
        start(program.tokens.indexOf(function->getBeginLoc())) {
    outline.body = request.body;
    outline.tokens = request.tokens;
  }

  Outline run() {
    checkFunction();
    checkTokens();
    for (const auto *stored : {&request.results, &request.scratch})
      for (const VarDecl *variable : *stored)
        add({variable, stored == &request.results ? Kind::Result : Kind::Scratch});
    findHoistedLoads();
    for (const Stmt *node : program.index.below(request.body))
      visit(node);
    for (const auto &word : privateNames)
      if (const auto *variable =
              dyn_cast_or_null<VarDecl>(lookUp(program, request.body, word.getKey()));
          variable && !seen.contains(variable->getCanonicalDecl()))
        add({variable->getCanonicalDecl(), Kind::Scratch});
    for (const auto &word : otherNames)
      if (const ValueDecl *declaration = lookUp(program, request.body, word.getKey()))
        capture(declaration);
    outline.inlinesCalls = isWorthInlining();
    return std::move(outline);
  }

private:
  bool isInside(const Decl *declaration) const {
    return program.tokens.holds(request.tokens, declaration->getLocation());
  }

  /// Its own options, for the instruction set or for arithmetic, would not reach the kernel.
  void checkFunction() const {
    for (TokenIndex token = start; token < program.begin(function->getBody()); token++)
      if (program.tokens[token].is(tok::identifier) && program.tokens[token + 1].is(tok::l_paren) &&
          llvm::is_contained({"optimize", "target", "target_clones"},
                             StringRef(program.tokens.spelling(token)).trim('_')))
        reject(token, "its function has options of its own");
    for (auto pragma = program.tokens.pragmas.lower_bound(start);
         pragma != program.tokens.pragmas.end() && pragma->first < request.tokens.begin; ++pragma)
      if (llvm::any_of(ArrayRef(pragma->second.words).take_front(2), [](const std::string &word) {
            return llvm::is_contained({"STDC", "fp", "float_control", "pack"}, StringRef(word));
          }))
        reject(pragma->first, "this pragma would not hold for a kernel");
  }

  void checkTokens() {
    otherNames = request.otherNames;
    llvm::StringSet<> words;
    for (TokenIndex token = request.tokens.begin; token < request.tokens.end; token++) {
      if (const Pragma *pragma = program.tokens.pragmaAt(token); pragma && !pragma->isXmp) {
        if (program.openMP || program.openMPSimd)
          addIdentifiers(llvm::join(pragma->words, " "), otherNames);
        if (const std::optional<OpenMPPragma> openMP = OpenMPPragma::read(program, *pragma))
          for (const OpenMPPragma::Clause &clause : openMP->clauses)
            if (clause.name == "private")
              addIdentifiers(llvm::join(openMP->arguments(clause), " "), privateNames);
      } else if (program.tokens[token].is(tok::identifier)) {
        words.insert(program.tokens.spelling(token));
      }
    }
    if (changesMacros(program, function, request.tokens))
      reject(request.tokens.begin, "a macro that it names changes inside the function");
    for (const Decl *declaration : function->decls())
      if (const auto *type = dyn_cast<TypeDecl>(declaration);
          type && type->getIdentifier() && !isInside(type) && words.contains(type->getName()))
        reject(request.tokens.begin, "the type '{0}' belongs to the function", type->getName());
  }

  /// Whether a run of the nest with no boxed loop empty is sure to evaluate it.
  bool isSureToRun(const Expr *node) const {
    for (const Stmt *inner = node; inner != request.body; inner = program.index.parent(inner)) {
      const auto *loop = dyn_cast<ForStmt>(program.index.parent(inner));
      if (!loop || inner == loop->getInit() || inner == loop->getCond() ||
          llvm::is_contained(request.boxedLoops, loop))
        continue;
      const LoopShape *shape = effects.countedShape(loop);
      const Constant first = shape ? program.constant(shape->first) : std::nullopt;
      const Constant bound = first ? program.constant(shape->bound) : std::nullopt;
      if (!bound || (shape->countsDown ? *first <= *bound : *first >= *bound) ||
          loop == request.body)
        return false;
    }
    return !isConditional(program, node, request.body);
  }

  bool isInvariant(const Expr *expression) const {
    const auto varies = [&](const DeclRefExpr *name) {
      return isInside(name->getDecl()) || program.findArray(name) ||
             stored.contains(variableOf(name));
    };
    return !expression->HasSideEffects(program.context) &&
           !program.index.contains<CallExpr, CompoundLiteralExpr, StmtExpr>(expression) &&
           usesIn(program, program.rangeOf(expression)).empty() &&
           !program.index.any<DeclRefExpr>(expression, varies) &&
           llvm::all_of(effects.loads(expression), request.isUnchanged);
  }

  /// A member of a variable that is copied needs no hoisting.
  bool isHoistable(const Expr *lvalue) const {
    const VarDecl *root = rootVariable(lvalue);
    return !variableOf(lvalue) && lvalue->getType()->isScalarType() &&
           !lvalue->refersToBitField() &&
           !(root && (isSmall(root->getType()) || keepsItsName(root))) &&
           !isInHeader(program, lvalue, request.boxedLoops) &&
           !lvalue->getType()->isVariablyModifiedType() && isInvariant(lvalue) &&
           typeAbove(lvalue->getType());
  }

  void findHoistedLoads() {
    std::vector<const Expr *> candidates;
    llvm::StringSet<> sure;
    TokenIndex end = 0;
    for (const Stmt *node : program.index.below(request.body)) {
      const auto *load = dyn_cast<ImplicitCastExpr>(node);
      const Expr *lvalue = load && load->getCastKind() == CK_LValueToRValue
                               ? load->getSubExpr()->IgnoreParens()
                               : nullptr;
      if (!lvalue || program.begin(lvalue) < end || !isHoistable(lvalue) ||
          program.context.getSourceManager().isInSystemMacro(lvalue->getBeginLoc()))
        continue;
      candidates.push_back(lvalue);
      end = program.rangeOf(lvalue).end;
      if (isSureToRun(lvalue))
        sure.insert(objectOf(lvalue));
    }
    llvm::copy_if(candidates, std::back_inserter(outline.hoistedLoads),
                  [&](const Expr *lvalue) { return sure.contains(objectOf(lvalue)); });
  }

  /// If one member of a struct can be read, so can the others.
  std::string objectOf(const Expr *lvalue) const {
    const auto *member = dyn_cast<MemberExpr>(lvalue->IgnoreParens());
    if (!member)
      return program.spell(lvalue);
    return member->isArrow() ? "*" + program.spell(member->getBase()) : objectOf(member->getBase());
  }

  void visit(const Stmt *node) {
    if (isa<PredefinedExpr>(node) &&
        !program.context.getSourceManager().isInSystemMacro(node->getBeginLoc()))
      reject(program.begin(node), "this names the function");
    const auto *name = dyn_cast<DeclRefExpr>(node);
    if (!name || isInside(name->getDecl()) || isInHeader(program, name, request.boxedLoops))
      return;
    const auto *member = dyn_cast_or_null<MemberExpr>(program.index.user(name));
    if (const GlobalArray *array = member ? program.findArray(member) : nullptr) {
      if (!llvm::any_of(usesIn(program, program.rangeOf(member)),
                        [&](const Use &use) { return use.subscripts.size() == array->rank(); }))
        reject(program.begin(name), "this member is used other than by its elements");
      return; // its address is taken above the nest
    }
    capture(name->getDecl());
    const VarDecl *variable = variableOf(name);
    const auto found = llvm::find_if(outline.captures,
                                     [&](const Capture &one) { return one.variable == variable; });
    if (found == outline.captures.end() || program.findArray(name))
      return;
    const auto *cast = dyn_cast_or_null<CastExpr>(program.index.parent(name));
    if (found->kind == Kind::Reference &&
        !(cast && cast->getCastKind() == CK_ArrayToPointerDecay) &&
        !isa<ParenExpr>(program.index.parent(name)))
      reject(program.begin(name), "'{0}' is used as a whole", variable->getName());
    if (found->kind == Kind::Reference && isa<ParenExpr>(program.index.parent(name)) &&
        isa<UnaryExprOrTypeTraitExpr, UnaryOperator>(program.index.user(name)))
      reject(program.begin(name), "'{0}' is used as a whole", variable->getName());
  }

  bool isSmall(QualType type) const {
    return !type->isIncompleteType() && type->isConstantSizeType() &&
           program.context.getTypeSizeInChars(type).getQuantity() <= mostCopiedBytes &&
           program.context.getTypeAlignInChars(type).getQuantity() <= mostAlignment;
  }

  bool typeAbove(QualType type) const { return spellAbove(program, function, type).has_value(); }

  bool neverChanges(const VarDecl *variable) const {
    return variable->getType().isConstant(program.context) ||
           (variable->getType()->isScalarType() && !effects.isAddressTaken(variable) &&
            !variable->getType().isVolatileQualified() && effects.storesTo(variable).empty() &&
            !effects.calls().isVisibleOutside(variable));
  }

  /// Whether the kernel names the variable itself.
  bool keepsItsName(const VarDecl *variable) const {
    return variable->isFileVarDecl() && neverChanges(variable);
  }

  bool isConstant(const VarDecl *variable) const {
    const Expr *value = variable->getInit();
    const auto isKnown = [&](const DeclRefExpr *name) {
      const VarDecl *other = variableOf(name);
      return !other || (other != variable &&
                        (other->isFileVarDecl() ? keepsItsName(other) : isConstant(other)));
    };
    return value && !isa<ParmVarDecl>(variable) && neverChanges(variable) &&
           !program.context.getBaseElementType(variable->getType())->isPointerType() &&
           variable->getType()->isConstantSizeType() && !value->HasSideEffects(program.context) &&
           !program.index.contains<CallExpr, UnaryExprOrTypeTraitExpr, CStyleCastExpr, StmtExpr>(
               value) &&
           !program.index.any<DeclRefExpr>(value, std::not_fn(isKnown)) &&
           llvm::all_of(effects.loads(value), variableOf);
  }

  void claimName(const ValueDecl *declaration) {
    if (names.try_emplace(declaration->getName(), declaration).first->second != declaration)
      reject(request.tokens.begin, "it needs two things that are named '{0}'",
             declaration->getName());
  }

  void add(Capture capture) {
    const VarDecl *variable = capture.variable;
    seen.insert(variable);
    claimName(variable);
    if (capture.kind == Kind::Result || capture.kind == Kind::Scratch)
      stored.insert(variable);
    const bool needsAddress = capture.kind == Kind::Result || variable->getType()->isArrayType();
    if (!(variable->isFileVarDecl() || typeAbove(capturedType(program, capture))) ||
        (needsAddress && variable->getStorageClass() == SC_Register) ||
        (capture.kind == Kind::Result && variable->getType()->isVariablyModifiedType()))
      reject(request.tokens.begin, "the type of '{0}' cannot be passed to a kernel",
             variable->getName());
    outline.captures.push_back(capture);
  }

  void capture(const ValueDecl *declaration) {
    declaration = cast<ValueDecl>(declaration->getCanonicalDecl());
    if (!seen.insert(declaration).second)
      return;
    claimName(declaration);
    const bool isAbove = isDeclaredAbove(program, function, declaration);
    if (const auto *enumerator = dyn_cast<EnumConstantDecl>(declaration); enumerator && !isAbove)
      return outline.enumerators.push_back(enumerator);
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (!isAbove && (!variable || variable->isFileVarDecl() || variable->hasExternalStorage()))
      reject(request.tokens.begin, "'{0}' is not declared above the function",
             declaration->getName());
    if (variable)
      captureVariable(variable);
  }

  void captureVariable(const VarDecl *variable) {
    const QualType type = variable->getMostRecentDecl()->getType();
    const bool isGlobal = variable->isFileVarDecl();
    if (isThreadLocal(program, variable) || type.isVolatileQualified() || type->isAtomicType())
      reject(request.tokens.begin, "'{0}' may differ between threads", variable->getName());
    if (program.arraysByDeclaration.contains(variable)) {
      if (!isGlobal || !type->isArrayType())
        add({variable, Kind::Value});
      return;
    }
    if (keepsItsName(variable))
      return;
    if (!isGlobal && isConstant(variable) && !request.isShared(variable)) {
      for (const Stmt *node : program.index.below(variable->getInit()))
        if (const auto *name = dyn_cast<DeclRefExpr>(node))
          capture(name->getDecl());
      return add({variable, Kind::Constant});
    }
    if (isSmall(type) && !request.isShared(variable))
      return add({variable, Kind::Value});
    if (isGlobal)
      return;
    if (!type->isArrayType())
      reject(request.tokens.begin, "'{0}' cannot be copied for a kernel", variable->getName());
    add({variable, Kind::Reference});
  }

  /// A helper that is not inlined keeps its loop scalar, and the base instruction set.
  bool isWorthInlining() const {
    std::vector<const Stmt *> bodies = {request.body};
    size_t nodes = 0;
    for (size_t next = 0; next < bodies.size() && nodes < mostInlinedNodes; next++)
      for (const Stmt *node : program.index.below(bodies[next])) {
        nodes++;
        if (const auto *call = dyn_cast<CallExpr>(node); call && effects.definitionOf(call))
          bodies.push_back(effects.definitionOf(call)->getBody());
      }
    return bodies.size() > 1 && nodes < mostInlinedNodes;
  }

  const Program &program;
  const Effects &effects;
  const OutlineRequest &request;
  const FunctionDecl *function;
  TokenIndex start; // of the function
  Outline outline;
  llvm::StringSet<> otherNames, privateNames; // the latter by OpenMP's clause
  llvm::DenseSet<const Decl *> seen, stored;
  llvm::StringMap<const ValueDecl *> names;
};

} // namespace

std::variant<Outline, Obstacle> outlineOf(const Program &program, const Effects &effects,
                                          const OutlineRequest &request) {
  try {
    return Outliner(program, effects, request).run();
  } catch (const Mistake &mistake) {
    return Obstacle{mistake.token, mistake.message};
  }
}

// Its attributes come before what Clang calls its beginning, and so may pragmas about it.
TokenIndex startOf(const Program &program, const FunctionDecl *function) {
  const Tokens &tokens = program.tokens;
  TokenIndex start = tokens.indexOf(function->getBeginLoc());
  while (start > 0 && tokens.pragmasAbove(start).empty() &&
         !tokens[start - 1].isOneOf(tok::semi, tok::r_brace))
    start--;
  const std::vector<const Pragma *> above = tokens.pragmasAbove(start);
  for (const Pragma *pragma : llvm::reverse(above)) {
    if (pragma->isXmp || !llvm::any_of(pragma->words, [](const std::string &word) {
          return word == "simd" || word == "variant" || word == "routine";
        }))
      break;
    start = pragma->tokens.begin;
  }
  return start;
}

bool changesMacros(const Program &program, const FunctionDecl *function, TokenRange tokens) {
  llvm::StringSet<> words;
  for (TokenIndex token = tokens.begin; token < tokens.end; token++)
    if (const Pragma *pragma = program.tokens.pragmaAt(token); pragma && !pragma->isXmp)
      addIdentifiers(pragma->text, words);
    else if (program.tokens[token].is(tok::identifier))
      words.insert(program.tokens.spelling(token));
  const SourceManager &sources = program.context.getSourceManager();
  const Preprocessor &preprocessor = program.tokens.preprocessor;
  for (const auto &word : words)
    for (const MacroDirective *macro = preprocessor.getLocalMacroDirectiveHistory(
             preprocessor.getIdentifierInfo(word.getKey()));
         macro; macro = macro->getPrevious())
      if (macro->getLocation().isValid() &&
          sources.isPointWithin(macro->getLocation(),
                                sources.getExpansionLoc(function->getBeginLoc()),
                                sources.getExpansionLoc(function->getEndLoc())))
        return true;
  return false;
}

void addIdentifiers(StringRef text, llvm::StringSet<> &names) {
  const auto isWordy = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c < 0; };
  for (StringRef rest = text; !(rest = rest.drop_until(isWordy)).empty();) {
    const StringRef before = text.drop_back(rest.size()), word = rest.take_while(isWordy);
    const bool isMember = (before.ends_with(".") && !before.ends_with("...")) ||
                          (before.ends_with("->") && !before.ends_with("-->"));
    if (!llvm::isDigit(word.front()) && !isMember)
      names.insert(word);
    rest = rest.drop_front(word.size());
  }
}

const ValueDecl *lookUp(const Program &program, const Stmt *at, StringRef name) {
  const auto among = [&](const auto &declarations) -> const ValueDecl * {
    for (const Decl *declaration : declarations)
      if (isa<VarDecl, EnumConstantDecl>(declaration) &&
          cast<ValueDecl>(declaration)->getName() == name)
        return cast<ValueDecl>(declaration);
    return nullptr;
  };
  const ValueDecl *found = nullptr;
  for (const Stmt *node = at; const Stmt *parent = program.index.parent(node); node = parent) {
    for (const Stmt *earlier : parent->children()) {
      if (earlier == node)
        break;
      const auto *statement = dyn_cast_or_null<DeclStmt>(earlier);
      for (const Decl *declaration :
           statement ? llvm::to_vector(statement->decls()) : llvm::SmallVector<Decl *>())
        if (const auto *enumeration = dyn_cast<EnumDecl>(declaration); enumeration && !found)
          found = among(enumeration->enumerators());
      found = statement && !found ? among(statement->decls()) : found;
    }
    if (found)
      return found;
  }
  const FunctionDecl *function = program.index.function(at);
  if ((found = among(function->parameters())))
    return found;
  found = among(program.context.getTranslationUnitDecl()->lookup(
      program.tokens.preprocessor.getIdentifierInfo(name)));
  return found && isDeclaredAbove(program, function, found) ? found : nullptr;
}

QualType capturedType(const Program &program, const Capture &capture) {
  const QualType type = capture.variable->getMostRecentDecl()->getType();
  if (!type->isArrayType())
    return type;
  if (program.arraysByDeclaration.contains(capture.variable))
    return program.context.getPointerType(type);
  return capture.kind == Kind::Reference ? program.context.getArrayDecayedType(type) : type;
}

bool isInHeader(const Program &program, const Stmt *node, ArrayRef<const ForStmt *> loops) {
  const TokenIndex at = program.begin(node);
  return llvm::any_of(loops, [&](const ForStmt *loop) {
    return program.begin(loop) < at && at < program.rangeOf(loop->getCond()).end;
  });
}

} // namespace penumbra
