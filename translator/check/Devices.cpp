#include "translator/check/Devices.h"

#include "translator/check/Coarrays.h"
#include "translator/check/DeviceDirective.h"
#include "translator/check/LoopShape.h"
#include "translator/tokens/Markers.h"

#include "llvm/ADT/SetVector.h"

namespace penumbra {
namespace {

using namespace clang;
using Kind = DeviceDirective::Kind;

template <typename Form, typename = void>
constexpr bool takesAcc = false;
template <typename Form>
constexpr bool takesAcc<Form, std::void_t<decltype(Form::acc)>> = true;

bool hasAccClause(const Construct &construct) {
  return std::visit(
      [](const auto &form) {
        if constexpr (takesAcc<std::decay_t<decltype(form)>>)
          return form.acc;
        else
          return false;
      },
      construct.parsed->directive.form);
}

TokenIndex accClauseOf(const Program &program, const Construct &construct) {
  TokenIndex token = construct.parsed->pragma->tokens.end - 1;
  while (token > construct.at() + 1 &&
         !StringRef(program.tokens.spelling(token)).equals_insensitive("acc"))
    token--;
  return token;
}

[[noreturn]] void rejectIn(const DeviceRegion &region, TokenIndex token, std::string message) {
  throw Mistake{token, std::move(message), "",
                std::pair(region.tokens.begin, "the device region starts here")};
}

bool isLibraryCall(const CallExpr *call) {
  const StringRef name = calleeName(call);
  return name.starts_with("xmp_") || name.starts_with("xmpc_") || name == descriptorMarker;
}

/// The kernel adds what every GPU can.
bool isAddedOnDevices(const Program &program, QualType type) {
  if (const auto *complex = type->getAs<ComplexType>())
    type = complex->getElementType();
  return program.context.getTypeSize(type) <= 64;
}

void checkAccClause(const Program &program, const Construct &construct) {
  if (program.accelerator == Accelerator::None)
    reject(accClauseOf(program, construct),
           "'acc' needs a device: compile with -fopenacc (or -xacc), or with -fopenmp and one of "
           "-fopenmp-targets=, --offload-arch= and -foffload=");
  for (const Stmt *node : program.index.below(construct.marker))
    if (const auto *name = dyn_cast<DeclRefExpr>(node))
      refuseCoarray(program, variableOf(name), program.begin(name), "a directive with 'acc'");
  if (const auto *reflect = construct.as<frontend::Reflect>(); reflect && reflect->reduces)
    for (const frontend::ArrayName &name : reflect->arrays)
      if (const GlobalArray &array = construct.array(name);
          !isAddedOnDevices(program, array.element))
        reject(construct.parsed->token(name.name),
               "'reduce_shadow' with 'acc' is not implemented for elements of type '{0}'",
               program.spell(array.element));
}

void checkDirective(const Program &program, const Pragma &pragma) {
  const std::optional<DeviceDirective> directive = DeviceDirective::read(program, pragma);
  if (!directive || !directive->words.isOpenACC())
    return;
  for (const OpenMPPragma::Clause &clause : directive->words.clauses)
    if (llvm::is_contained(
            {"devices", "barrier_device", "on_device", "layout", "shadow", "reflect"}, clause.name))
      reject(directive->at(),
             "'{0}' is for several devices per node, which is not implemented; run one node for "
             "each device",
             clause.name);
}

void checkStatementOf(const Program &program, TokenIndex pragma, const Stmt *statement) {
  if (const Construct *construct = program.constructAt(statement); construct && !construct->body)
    throw Mistake{construct->at(),
                  formatted("'{0}' cannot be the statement of a device construct, which would "
                            "mean something else without XMP; add braces",
                            construct->parsed->directive.name),
                  "", std::pair(pragma, "the construct is here")};
}

void checkConstructIn(const DeviceRegion &region, const Construct &construct) {
  const auto *loop = construct.as<frontend::Loop>();
  if (!loop)
    rejectIn(region, construct.at(),
             formatted("'{0}' cannot stand in a device region, where the only XMP directive is "
                       "'loop'",
                       construct.parsed->directive.name));
  if (!loop->reductions.empty() || (loop->reshape && loop->reshape->async))
    rejectIn(region, construct.at(),
             formatted("a 'loop' with '{0}' communicates, so it cannot stand in a device region; "
                       "put it beside the region's directive, or communicate after the region",
                       loop->reductions.empty() ? "peel_and_wait" : "reduction"));
}

void requireFixed(const Program &program, const DeviceRegion &region, const DeclRefExpr *varying,
                  StringRef what) {
  if (varying)
    rejectIn(region, program.begin(varying),
             formatted("{0} must not change in a device region, but '{1}' is set there", what,
                       varying->getDecl()->getName()));
}

void checkLevelIn(const Program &program, const DeviceRegion &region, const Nest &nest,
                  const Level &level) {
  const Construct &construct = *nest.construct;
  const frontend::Loop &loop = *construct.as<frontend::Loop>();
  if (!nest.on->isTemplate)
    rejectIn(region, construct.parsed->token(loop.on.name),
             "a 'loop' on a node array in a device region is not implemented; use a template");
  for (const unsigned axis : level.testedAxes)
    if (const frontend::Subscript &subscript = loop.on.subscripts->items[axis];
        subscript.kind != frontend::Subscript::Kind::Index)
      rejectIn(region, construct.parsed->token(subscript.span),
               "a triplet that varies with a loop in a device region is not implemented");
  if (level.shape.setsOtherVariables)
    rejectIn(
        region, program.begin(level.shape.loop->getInit()),
        "a distributed loop that sets several variables in a device region is not implemented");
  if (level.shape.loop == region.statement || keepsItsBounds(nest, level))
    return;
  for (const Expr *part : level.shape.parts())
    requireFixed(program, region, findVarying(program, region, part),
                 "the bounds and step of a distributed loop");
}

void checkOperandsIn(const Program &program, const DeviceRegion &region, const Nest &nest) {
  const Construct &construct = *nest.construct;
  const frontend::Loop &loop = *construct.as<frontend::Loop>();
  for (const auto &[axis, subscript] : llvm::zip_equal(nest.axes, loop.on.subscripts->items))
    if (axis.role == Nest::Role::Divides ||
        (axis.role == Nest::Role::Invariant && subscript.kind != frontend::Subscript::Kind::Index))
      requireFixed(program, region, findVarying(program, region, construct, subscript),
                   "the offsets and triplets of a 'loop'");
  if (!loop.reshape)
    return;
  for (const frontend::Width &width : loop.reshape->widths)
    for (const std::optional<frontend::Expr> &side : {width.below, width.above})
      requireFixed(program, region,
                   findVarying(program, region, side ? construct.operand(*side) : nullptr),
                   "the widths of a 'loop'");
}

/// A region gets its own copy of a local scalar that no clause names, and that copy is dropped.
void checkReducedIn(const Program &program, const DeviceRegion &region, const Construct &loop,
                    const frontend::Reduced &item) {
  const VarDecl *variable = variableOf(loop.selection(item.variable).base);
  const OpenMPPragma directive =
      OpenMPPragma::readEither(program, *program.tokens.pragmaAt(region.tokens.begin)).value();
  if (!variable || !variable->hasLocalStorage() || !variable->getType()->isArithmeticType() ||
      directive.has("kernels") || directive.has("defaultmap") ||
      !findStore(program, region.statement, variable))
    return;
  // In OpenACC a data clause further out also counts.
  const TokenIndex first =
      directive.isOpenACC() ? program.tokens.indexOf(variable->getLocation()) : region.tokens.begin;
  for (const auto &[at, pragma] : program.tokens.pragmas)
    if (TokenRange{first, region.tokens.end}.contains(at) &&
        OpenMPPragma::readEither(program, pragma) &&
        llvm::is_contained(pragma.words, variable->getName()))
      return;
  rejectIn(region, loop.parsed->token(item.variable.span),
           formatted("the device's value of '{0}' would be lost; give the device directive a "
                     "'reduction' clause for it too",
                     variable->getName()));
}

void checkNest(const Program &program, const Nest &nest) {
  if (const DeviceRegion *region = deviceRegionAround(program, nest.construct->marker))
    checkOperandsIn(program, *region, nest);
  for (const Level &level : nest.levels)
    if (const DeviceRegion *region = deviceRegionAround(program, level.shape.loop))
      checkLevelIn(program, *region, nest, level);
  const frontend::Loop &loop = *nest.construct->as<frontend::Loop>();
  for (const frontend::Reduced &item : loop.reductions)
    if (!item.locations.empty() && (loop.acc || program.isDeviceCode(nest.construct->marker)))
      reject(nest.construct->parsed->token(item.variable.span),
             "a location reduction in a loop on a device is not implemented");
  for (const DeviceRegion &region : llvm::make_second_range(program.deviceRegions))
    if (program.statementRange(nest.construct->body).contains(program.begin(region.statement)))
      for (const frontend::Reduced &item : loop.reductions)
        checkReducedIn(program, region, *nest.construct, item);
}

void checkNodeIn(const Program &program, const DeviceRegion &region, const Stmt *node) {
  if (const auto *name = dyn_cast<DeclRefExpr>(node))
    refuseCoarray(program, variableOf(name), program.begin(name), "a device region");
  if (program.assignments.contains(node))
    rejectIn(region, program.begin(node),
             "an array assignment in a device region is not implemented; write a loop");
  if (const auto *call = dyn_cast<CallExpr>(node);
      call && isLibraryCall(call) && !isNodeInquiry(call))
    rejectIn(region, program.begin(call),
             formatted("'{0}' cannot run on a device; call it above the region",
                       program.tokens.spelling(program.begin(call))));

  const Expr *target = storeTarget(node);
  if (const GlobalArray *array = target ? program.findArray(target) : nullptr)
    rejectIn(
        region, program.begin(target),
        formatted("the aligned pointer '{0}' must not change in a device region", array->name()));
  if (const auto *member = dyn_cast<MemberExpr>(node); member && program.findArray(member))
    requireFixed(program, region, findVarying(program, region, member->getBase()),
                 "the struct of an aligned member");
}

void checkDeviceFunction(const Program &program, const FunctionDecl *function) {
  for (const Stmt *node : program.index.below(function->getBody())) {
    const auto *call = dyn_cast<CallExpr>(node);
    const auto *name = isa<DeclRefExpr, MemberExpr>(node) ? cast<Expr>(node) : nullptr;
    if (name)
      refuseCoarray(program, variableOf(name), program.begin(name),
                    "a function that runs on the device");
    if (const GlobalArray *array = name ? program.findArray(name) : nullptr;
        array && !deviceDeclarationOf(program, *array))
      reject(
          program.begin(node),
          "the global array '{0}' in '{1}', which runs on the device, must be a file-scope array "
          "with 'acc declare create' or 'omp declare target'; or pass the address of an element",
          array->name(), function->getName());
    std::string what;
    if (const Construct *construct = program.constructAt(node))
      what = formatted("the '{0}' directive", construct->parsed->directive.name);
    else if (name && coarrayUnder(program, name))
      what = formatted("the coarray '{0}'", coarrayUnder(program, name)->declaration->getName());
    else if (call && isLibraryCall(call))
      what = formatted("'{0}'", program.tokens.spelling(program.begin(call)));
    else if (program.assignments.contains(node))
      what = "an array assignment";
    if (!what.empty())
      reject(program.begin(node), "{0} in '{1}', which runs on the device, is not implemented",
             what, function->getName());
  }
}

std::optional<TokenIndex> firstDeviceUse(const Program &program) {
  std::set<TokenIndex> places;
  for (const auto &[at, construct] : program.constructs)
    if (hasAccClause(construct))
      places.insert(accClauseOf(program, construct));
  for (const auto &[at, nest] : program.nests)
    for (const Level &level : nest.levels)
      if (const DeviceRegion *region = deviceRegionAround(program, level.shape.loop))
        places.insert(region->tokens.begin);
  for (const auto &[at, use] : program.uses)
    if (const DeviceRegion *region = deviceRegionAround(program, use.name))
      places.insert(region->tokens.begin);
  for (const auto &[at, pragma] : program.tokens.pragmas)
    if (const auto directive = DeviceDirective::read(program, pragma);
        directive && directive->namesArrays())
      places.insert(at);
  for (const GlobalArray &array : program.arrays)
    if (const auto declaration = deviceDeclarationOf(program, array))
      places.insert(declaration->at);
  return places.empty() ? std::nullopt : std::optional(*places.begin());
}

} // namespace

void findDeviceRegions(Program &program) {
  program.hasDeviceDirectives =
      llvm::any_of(llvm::make_second_range(program.tokens.pragmas), [&](const Pragma &pragma) {
        return DeviceDirective::kindOf(program, pragma) &&
               !program.tokens.isInSystemHeader(pragma.tokens.begin);
      });
  for (const auto &[at, statement] : statementsOfDeviceConstructs(program))
    if (DeviceDirective::kindOf(program, *program.tokens.pragmaAt(at)) == Kind::Compute &&
        !program.deviceRegionAt(at))
      program.deviceRegions[at] = {statement, {at, program.statementRange(statement).end}};
}

void checkDeviceCode(const Program &program, Diagnostics &diagnostics) {
  for (const Construct &construct : llvm::make_second_range(program.constructs))
    diagnostics.attempt([&] {
      if (const DeviceRegion *region = deviceRegionAround(program, construct.marker))
        checkConstructIn(*region, construct);
      if (hasAccClause(construct))
        checkAccClause(program, construct);
      if (construct.as<frontend::Loop>())
        checkNest(program, program.nests.at(construct.at()));
    });
  if (!program.hasDeviceDirectives || diagnostics.hasErrors())
    return;
  for (const Pragma &pragma : llvm::make_second_range(program.tokens.pragmas))
    diagnostics.attempt([&] { checkDirective(program, pragma); });
  for (const auto &construct : statementsOfDeviceConstructs(program))
    diagnostics.attempt([&] { checkStatementOf(program, construct.first, construct.second); });
  for (const DeviceRegion &region : llvm::make_second_range(program.deviceRegions))
    diagnostics.attempt([&] {
      for (const Stmt *node : program.index.below(region.statement))
        checkNodeIn(program, region, node);
    });
  for (const FunctionDecl *function : deviceFunctions(program))
    diagnostics.attempt([&] { checkDeviceFunction(program, function); });
}

void refuseDeviceCode(const Program &program, Diagnostics &diagnostics, StringRef flag) {
  if (const auto place = diagnostics.hasErrors() ? std::nullopt : firstDeviceUse(program))
    diagnostics.error({*place, formatted("{0} is not implemented for device code; check a build "
                                         "for the host, with 'acc' behind a macro",
                                         flag)});
}

const DeviceRegion *deviceRegionAround(const Program &program, const Stmt *node) {
  const DeviceRegion *region = program.deviceRegionAt(program.begin(node));
  return region && program.begin(node) >= program.begin(region->statement) ? region : nullptr;
}

std::vector<const FunctionDecl *> deviceFunctions(const Program &program) {
  llvm::SetVector<const FunctionDecl *, std::vector<const FunctionDecl *>> functions;
  const auto addCallees = [&](const Stmt *root) {
    for (const Stmt *node : program.index.below(root))
      if (const auto *call = dyn_cast<CallExpr>(node); call && call->getDirectCallee())
        functions.insert(call->getDirectCallee()->getCanonicalDecl());
  };
  for (const auto &[at, region] : program.deviceRegions)
    addCallees(region.statement);

  std::vector<TokenRange> marked = declareTargetRanges(program);
  llvm::StringSet<> listed;
  for (const auto &[at, pragma] : program.tokens.pragmas) {
    const std::optional<Kind> kind = DeviceDirective::kindOf(program, pragma);
    if (kind != Kind::Declare && !(kind && pragma.words.size() > 1 && pragma.words[1] == "routine"))
      continue;
    if (pragma.words.size() > 3 && (kind == Kind::Declare || pragma.words[2] == "("))
      listed.insert(pragma.words.begin() + 3, pragma.words.end());
    else if (kind != Kind::Declare)
      marked.push_back({at, pragma.next + 1});
  }
  for (const Decl *declaration : program.context.getTranslationUnitDecl()->decls())
    if (const auto *function = dyn_cast<FunctionDecl>(declaration);
        function &&
        (listed.contains(function->getName()) || llvm::any_of(marked, [&](TokenRange r) {
           return r.contains(program.tokens.indexOf(function->getBeginLoc()));
         })))
      functions.insert(function->getCanonicalDecl());
  for (size_t known = 0; known < functions.size(); known++)
    addCallees(functions[known]->getBody());
  return functions.takeVector();
}

bool keepsItsBounds(const Nest &nest, const Level &level) {
  return !level.axis || (!nest.on->dimensions[*level.axis].isDistributed() && level.outer &&
                         level.outer->axis && !nest.construct->as<frontend::Loop>()->reshape);
}

bool isNodeInquiry(const CallExpr *call) {
  return llvm::is_contained({"xmp_node_num", "xmpc_node_num", "xmp_num_nodes", "xmp_all_node_num",
                             "xmpc_all_node_num", "xmp_all_num_nodes", "xmpc_this_image",
                             "xmp_num_images"},
                            calleeName(call));
}

} // namespace penumbra
