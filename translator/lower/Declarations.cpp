// nodes, template, distribute, align, shadow and template_fix.
//
// At file scope a directive leaves a static descriptor variable, and its calls run when XMP starts.
// In a block the variable moves to the top, with a cleanup attribute, and the calls stay in place.
#include "translator/analysis/Layouts.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/Selections.h"
#include "translator/lower/Lower.h"
#include "translator/lower/Operands.h"
#include "translator/optimize/Inference.h"
#include "translator/print/TokenPrinter.h"

#include "clang/AST/Attr.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;
using Storage = GlobalArray::Storage;

std::string boundsPointer(const Emitter &emitter, const Construct &construct,
                          const frontend::Dimensions<frontend::TemplateExtent> &extents) {
  const bool isRound = extents.notation == frontend::Notation::Round;
  Strings bounds;
  for (const frontend::TemplateExtent &extent : extents.items) {
    if (!extent.bound)
      return "0";
    const std::string lower = emitter.term(construct, extent.first, isRound ? "1" : "0");
    std::string size = emitter.term(construct, *extent.bound);
    if (isRound && extent.first)
      size = formatted("(xmprt_index){0} - {1} + 1", size, lower);
    bounds.push_back("{" + lower + ", " + size + "}");
  }
  return arrayLiteral("xmprt_bounds", bounds);
}

std::string formatValue(Emitter &emitter, const Construct &construct,
                        const frontend::Format &format) {
  using Kind = frontend::Format::Kind;
  if (format.kind == Kind::Whole)
    return "XMPRT_FORMAT(XMPRT_WHOLE, XMPRT_NONE)";
  if (format.kind != Kind::Gblock)
    return call("XMPRT_FORMAT", {format.kind == Kind::Block ? "XMPRT_BLOCK" : "XMPRT_CYCLIC",
                                 emitter.term(construct, format.argument, "XMPRT_NONE")});
  if (!format.argument)
    return "XMPRT_GBLOCK_FORMAT(0, XMPRT_OPAQUE, XMPRT_DEFERRED)";
  const Expr *map = construct.operand(*format.argument);
  const std::string text = emitter.term(map);
  return call("XMPRT_GBLOCK_FORMAT",
              {text, runtimeTypeName(emitter.program.context, elementOf(writtenType(map))),
               emitter.declaredExtent(map, text, 0)});
}

std::string formatsPointer(Emitter &emitter, const Construct &construct,
                           const frontend::Dimensions<frontend::Format> &formats) {
  Strings values;
  for (const frontend::Format &format : formats.items)
    values.push_back(formatValue(emitter, construct, format));
  return arrayLiteral("xmprt_format", values);
}

/// The runtime calls that make one array's descriptor.
class ArrayCalls {
public:
  ArrayCalls(Emitter &emitter, const GlobalArray &array, std::string descriptor)
      : emitter(emitter), array(array), descriptor(std::move(descriptor)) {}

  std::string align(const std::string &name) const {
    return descriptor + " = " + call("xmprt_align", alignArguments(name)) + ";\n";
  }

  std::string alignParameter() const {
    Strings arguments = alignArguments(array.name());
    arguments.push_back(array.hasShadow() ? emitter.site(array.completedBy()->at()) : "0");
    arguments.push_back(array.hasShadow() ? widths() : "0");
    arguments.push_back(call("XMPRT_ADDRESS", {array.name()}));
    return descriptor + " = " + call("xmprt_align_parameter", arguments) + ";\n";
  }

  std::string alignLike(const GlobalArray &model, bool sharesDescriptor) const {
    return descriptor + " = " +
           call(sharesDescriptor ? "xmprt_view_like" : "xmprt_align_like",
                {emitter.site(array.alignedBy->at()), stringLiteral(array.name()),
                 emitter.descriptor(model), call("XMPRT_ADDRESS", {array.name()})}) +
           ";\n";
  }

  std::string shadow() const {
    if (!array.hasShadow())
      return "";
    return call("xmprt_shadow", {emitter.site(array.completedBy()->at()), descriptor, widths()}) +
           ";\n";
  }

  std::string define(llvm::StringRef storage, const std::string &pointer) const {
    return call("xmprt_define",
                {emitter.site(array.alignedBy->at()), "&" + descriptor, storage.str(), pointer}) +
           ";\n";
  }

  /// Has the back end confirm what the generated code takes for granted of the array's type.
  std::string confirmType() const {
    if (array.declaration->getType()->isVariablyModifiedType() || array.hasRunTimeExtents())
      return "";
    Strings facts;
    std::string part = emitter.prototype(array);
    for (const auto &[i, dimension] : llvm::enumerate(array.dimensions)) {
      if (dimension.extent && (i > 0 || array.isArrayObject()))
        facts.push_back(formatted("sizeof {0} == {1} * sizeof {0}[0]", part, *dimension.extent));
      part += "[0]";
    }
    facts.push_back(
        formatted("sizeof {0} == {1}", part,
                  emitter.program.context.getTypeSizeInChars(array.element).getQuantity()));
    return call("XMPRT_CONFIRM", {stringLiteral(array.name()), llvm::join(facts, " && ")}) + "\n";
  }

  std::string define() const {
    const std::string pointer = emitter.pointerName(array);
    switch (array.storage) {
    case Storage::Static:
      return define("XMPRT_STATIC", "&" + pointer);
    case Storage::Automatic:
      return define(cast<VarDecl>(array.declaration)->hasInit() ? "XMPRT_ZEROED"
                                                                : "XMPRT_AUTOMATIC",
                    "&" + pointer);
    case Storage::Borrowed:
      return define("XMPRT_BORROWED", "&" + pointer);
    case Storage::Parameter:
      return define("XMPRT_PARAMETER", "XMPRT_ADDRESS(" + pointer + ")");
    case Storage::SharedPointer:
      return define("XMPRT_SHARED_POINTER", "XMPRT_ADDRESS(&" + pointer + ")");
    case Storage::Pointer:
    case Storage::Member:
      return define("XMPRT_POINTER", "0");
    }
    llvm_unreachable("unknown storage");
  }

private:
  Strings alignArguments(const std::string &name) const {
    const ASTContext &context = emitter.program.context;
    const uint64_t bits =
        std::max<uint64_t>(context.getTypeAlign(array.element),
                           array.declaration->getMostRecentDecl()->getMaxAlignment());
    const std::string element =
        "(xmprt_element){" +
        formatted("{0}, sizeof({1}), {2}", runtimeTypeName(context, array.element),
                  emitter.elementType(array), bits / context.getCharWidth()) +
        "}";
    Strings dimensions;
    for (unsigned i = 0; i < array.rank(); i++)
      dimensions.push_back("{" + extent(i) + ", " + placement(array.align->dimensions[i]) + "}");
    return {emitter.site(array.alignedBy->at()),
            stringLiteral(name),
            element,
            std::to_string(array.rank()),
            arrayLiteral("xmprt_alignment", dimensions),
            emitter.descriptor(*array.with)};
  }

  std::string widths() const {
    if (const auto deep = emitter.deepShadows.find(&array); deep != emitter.deepShadows.end())
      return deep->second;
    return array.shadow ? widthsPointer(emitter, *array.shadowedBy, array.shadow->widths)
                        : widthsPointer(*constantShadow(array));
  }

  std::string extent(unsigned dimension) const {
    if (const std::optional<TokenIndex> bracket = array.dimensions[dimension].runTimeExtent)
      return "(xmprt_index)" + emitter.term(TokenRange{
                                   *bracket + 1, emitter.program.tokens.endOfGroup(*bracket) - 1});
    return emitter.declaredExtent(array.named, emitter.prototype(array), dimension);
  }

  std::string placement(const frontend::AlignedDimension &dimension) const {
    if (!dimension.axis)
      return "XMPRT_COLLAPSED, 0";
    std::string offset = dimension.byColon ? "XMPRT_NONE" : "0";
    // Starting from a signed zero keeps `- k` negative for an unsigned k.
    if (dimension.offset)
      offset = "(xmprt_index)(0L " +
               emitter.text(array.alignedBy->parsed->tokens(*dimension.offset)) + ")";
    return formatted("{0}, {1}", *dimension.axis, offset);
  }

  Emitter &emitter;
  const GlobalArray &array;
  std::string descriptor;
};

/// Returns the text for a file-scope variable; one in a block goes to the block's top.
std::string declareDescriptor(Emitter &emitter, const CompoundStmt *block, llvm::StringRef kind,
                              const std::string &name) {
  if (!block)
    return formatted(" static xmprt_{0} *{1};", kind, name);
  emitter.declareAtTop(
      block, formatted("xmprt_{0} *{1} XMPRT_SCOPED(xmprt_release_{0}) = 0;", kind, name));
  return "";
}

/// Whether the array is a parameter whose `align` can wait for its `shadow`.
bool takesOneCall(const GlobalArray &array) {
  const auto isKnown = [](const GlobalArray::Dimension &d) { return !d.axis || d.offset; };
  return array.storage == Storage::Parameter &&
         array.completedBy()->scope.begin == array.completedBy()->at() &&
         (array.completedBy() == array.alignedBy || llvm::all_of(array.dimensions, isKnown));
}

/// An earlier parameter of the same block that is mapped exactly alike. A kernel with a dozen
/// fields then describes its mapping once.
struct Model {
  const GlobalArray *array = nullptr;
  bool sharesDescriptor = false;
};
using Models = llvm::DenseMap<const GlobalArray *, Model>;

/// The arrays whose descriptors tell more than where an element is: a name, or the first extent.
llvm::DenseSet<const GlobalArray *> arraysUsedWhole(const Program &program,
                                                    const Decisions &decisions) {
  llvm::DenseSet<const Expr *> names = program.objectNames;
  for (const auto &[at, construct] : program.constructs)
    if (construct.as<frontend::Declarations>())
      for (const auto &[token, operand] : construct.operands)
        names.erase(operand);
  llvm::DenseSet<const GlobalArray *> arrays;
  for (const Expr *name : names)
    arrays.insert(program.findArray(name));
  for (const auto &[token, use] : program.uses)
    if (llvm::any_of(use.subscripts, isSection))
      arrays.insert(use.array);
  for (const auto &[at, exchange] : decisions.exchanges)
    for (const HaloUpdate &update : exchange.updates)
      arrays.insert(update.field.array);
  for (const auto &[subscript, wrapped] : decisions.wrappedSubscripts)
    arrays.insert(wrapped.array);
  return arrays;
}

Models findModels(const Emitter &emitter, const Decisions &decisions) {
  const llvm::DenseSet<const GlobalArray *> usedWhole = arraysUsedWhole(emitter.program, decisions);
  // The checker and the device's data clauses bind each array to its descriptor.
  const bool mayShare = !emitter.request.checks && !emitter.program.hasDeviceDirectives;
  Models models;
  std::map<std::tuple<const CompoundStmt *, const void *, bool, std::string>, const GlobalArray *>
      first;
  for (const GlobalArray &array : emitter.program.arrays) {
    if (!takesOneCall(array))
      continue;
    const GlobalArray *model =
        first
            .try_emplace({array.alignedBy->block,
                          array.element->getCanonicalTypeUnqualified().getAsOpaquePtr(),
                          array.hasShadow(), layoutKey(emitter.program, emitter.effects, array)},
                         &array)
            .first->second;
    const auto completion = [](const GlobalArray &a) {
      return a.completedBy()->parsed->token(a.shadow ? a.shadow->array.name : a.align->array.name);
    };
    if (completion(*model) < completion(array))
      models[&array] = {model, mayShare && !usedWhole.contains(&array)};
  }
  return models;
}

class DirectiveWriter {
public:
  DirectiveWriter(Emitter &emitter, const Construct &construct, const Models &models)
      : emitter(emitter), construct(construct), models(models) {}

  std::string declarations, statements;

  void operator()(const frontend::Nodes &nodes) {
    using Source = frontend::Nodes::Source;
    Strings sizes;
    for (const std::optional<frontend::Expr> &size : nodes.sizes.items)
      sizes.push_back(emitter.term(construct, size, "XMPRT_NONE"));
    declare("nodes", nodes.name,
            {std::to_string(sizes.size()), arrayLiteral("xmprt_index", sizes),
             nodes.source == Source::Entire      ? "XMPRT_FROM_ENTIRE"
             : nodes.source == Source::Executing ? "XMPRT_FROM_EXECUTING"
                                                 : "XMPRT_FROM_REF",
             referencePointer(emitter, construct, nodes.reference)});
  }

  void operator()(const frontend::Template &declared) {
    declare("template", declared.name,
            {std::to_string(declared.extents.items.size()),
             boundsPointer(emitter, construct, declared.extents)});
  }

  void operator()(const frontend::Distribute &distribute) {
    statements += call("xmprt_distribute", {emitter.site(construct.at()),
                                            emitter.descriptor(construct.space(distribute.target)),
                                            formatsPointer(emitter, construct, distribute.formats),
                                            emitter.descriptor(construct.space(distribute.onto))}) +
                  ";\n";
    const IndexSpace &target = construct.space(distribute.target);
    if (construct.block || !target.needsFixing())
      return;
    const bool isFixedHere = llvm::any_of(emitter.program.constructs, [&](const auto &entry) {
      const auto *fix = entry.second.template as<frontend::TemplateFix>();
      return fix && &entry.second.space(fix->target) == &target;
    });
    statements +=
        call("xmprt_share_template",
             {emitter.site(construct.at()), emitter.descriptor(target), isFixedHere ? "0" : "1"}) +
        ";\n";
  }

  void operator()(const frontend::Align &align) {
    const GlobalArray &array = construct.array(align.array);
    const ArrayCalls calls(emitter, array, emitter.descriptor(array));
    if (models.lookup(&array).sharesDescriptor)
      emitter.declareAtTop(construct.block, formatted("xmprt_array *{0} XMPRT_UNUSED = 0;",
                                                      emitter.descriptor(array)));
    else
      declarations +=
          declareDescriptor(emitter, construct.block, "array", emitter.descriptor(array));
    if (array.storage == Storage::Borrowed)
      emitter.declareAtTop(construct.block, formatted("__typeof__({0}) *{1} = &{0};", array.name(),
                                                      emitter.pointerName(array)));
    statements += calls.confirmType();
    if (!takesOneCall(array))
      statements += calls.align(array.name());
    if (!array.shadow)
      complete(array);
  }

  void operator()(const frontend::Shadow &shadow) { complete(construct.array(shadow.array)); }

  void operator()(const frontend::StaticDesc &) {}

private:
  void complete(const GlobalArray &array) {
    const ArrayCalls calls(emitter, array, emitter.descriptor(array));
    const auto [model, sharesDescriptor] = models.lookup(&array);
    if (model)
      statements += calls.alignLike(*model, sharesDescriptor);
    else
      statements += takesOneCall(array) ? calls.alignParameter() : calls.shadow() + calls.define();
  }

  void declare(llvm::StringRef kind, const frontend::Name &name, Strings arguments) {
    const std::string descriptor = emitter.descriptor(construct.space(name));
    declarations += declareDescriptor(emitter, construct.block, kind, descriptor);
    arguments.insert(arguments.begin(), {emitter.site(construct.at()), stringLiteral(name.text)});
    statements += descriptor + " = " + call("xmprt_declare_" + kind.str(), arguments) + ";\n";
  }

  Emitter &emitter;
  const Construct &construct;
  const Models &models;
};

void lowerDirective(Emitter &emitter, const Construct &construct, const Models &models,
                    std::map<TokenIndex, std::string> &pulledUp) {
  DirectiveWriter writer(emitter, construct, models);
  for (const auto &item : construct.as<frontend::Declarations>()->items)
    std::visit(writer, item);
  std::string inPlace = emitter.comment(construct) + writer.declarations;
  const std::string statements = "\n" + StringRef(writer.statements).rtrim().str();
  if (writer.statements.empty())
    inPlace += construct.parsed->isAtFileScope || construct.parsed->functionBody ? "" : ";";
  else if (construct.parsed->isAtFileScope)
    emitter.runAtStart(construct.at(), writer.statements);
  else if (construct.parsed->functionBody)
    emitter.edits.append(*construct.parsed->functionBody, statements);
  else if (construct.scope.begin < construct.at())
    pulledUp[construct.scope.begin] += writer.statements;
  else
    inPlace += statements;
  emitter.edits.replace(construct.at(), inPlace);
}

/// `double u[N][M]` becomes `double (*u_xmp)[N][M]`.
void lowerDeclarator(Emitter &emitter, const DeclaratorDecl *declaration) {
  const Program &program = emitter.program;
  const std::vector<GlobalArray *> arrays =
      program.arraysByDeclaration.lookup(declaration->getCanonicalDecl());
  if (arrays.empty())
    return;
  const GlobalArray &array = *arrays.front();
  if (array.isArrayObject() && array.storage != Storage::Borrowed) {
    emitter.edits.replace(program.tokens.indexOf(declaration->getLocation()),
                          "(*" + emitter.pointerName(array) + ")");
    if (const auto *variable = dyn_cast<VarDecl>(declaration); variable && variable->hasInit())
      emitter.edits.replace(program.rangeOf(variable->getInit()), "0");
  }
  for (const TokenIndex bracket : runTimeExtents(program, declaration))
    if (bracket != 0)
      emitter.edits.replace(TokenRange{bracket + 1, program.tokens.endOfGroup(bracket) - 1}, "1");
}

/// Gives a struct variable the storage of its aligned array members.
void allocateMembers(Emitter &emitter, const VarDecl *variable) {
  const Program &program = emitter.program;
  const RecordDecl *record = variable->getType()->getAsRecordDecl();
  if (!record || !variable->isFirstDecl())
    return;
  for (const FieldDecl *field : record->fields()) {
    const GlobalArray *member = program.findArray(field, program.tokens.size() - 1);
    if (!member || !member->isArrayObject())
      continue;
    const std::string name = variable->getName().str();
    const std::string descriptor =
        emitter.uniqueName(formatted("{0}_{1}_member", name, member->name()));
    const ArrayCalls calls(emitter, *member, descriptor);
    const std::string statements =
        calls.align(name + "." + member->name()) + calls.shadow() +
        calls.define(variable->hasGlobalStorage() ? "XMPRT_STATIC" : "XMPRT_AUTOMATIC",
                     "&" + name + "." + emitter.pointerName(*member));
    if (const DeclStmt *statement = program.index.statementOf(variable)) {
      declareDescriptor(emitter, program.index.enclosing<CompoundStmt>(statement), "array",
                        descriptor);
      emitter.edits.append(program.statementRange(statement).end - 1, "\n" + statements);
    } else {
      emitter.runAtStart(
          std::max(program.tokens.indexOf(variable->getLocation()), member->completedBy()->at()),
          "{ static xmprt_array *" + descriptor + ";\n" + statements + "}\n");
    }
  }
}

/// Marks the static functions that hold a nest, unless the user wants them inlined.
void keepKernelsApart(Emitter &emitter) {
  const Program &program = emitter.program;
  llvm::DenseSet<const FunctionDecl *> seen;
  for (const auto &[at, nest] : program.nests) {
    const FunctionDecl *kernel = program.index.function(nest.construct->body);
    if (!seen.insert(kernel).second || kernel->isInlined() || kernel->hasAttr<AlwaysInlineAttr>())
      continue;
    const TokenIndex name = program.tokens.indexOf(kernel->getLocation());
    for (TokenIndex token = program.tokens.indexOf(kernel->getBeginLoc()); token < name; token++)
      if (program.tokens[token].is(tok::kw_static))
        emitter.edits.append(token, " XMPRT_NOT_INLINED");
  }
}

} // namespace

std::string templateFixCode(Emitter &emitter, const Construct &construct) {
  const frontend::TemplateFix &fix = *construct.as<frontend::TemplateFix>();
  return call("xmprt_fix_template",
              {emitter.site(construct.at()), emitter.descriptor(construct.space(fix.target)),
               fix.formats ? formatsPointer(emitter, construct, *fix.formats) : "0",
               fix.extents ? boundsPointer(emitter, construct, *fix.extents) : "0"}) +
         ";";
}

void lowerDeclarations(Emitter &emitter, const Decisions &decisions) {
  keepKernelsApart(emitter);
  const Models models = findModels(emitter, decisions);
  std::map<TokenIndex, std::string> pulledUp;
  for (const auto &[at, construct] : emitter.program.constructs)
    if (construct.as<frontend::Declarations>())
      lowerDirective(emitter, construct, models, pulledUp);
  for (const auto &[token, statements] : pulledUp)
    emitter.edits.prepend(token, statements);
  for (const DeclaratorDecl *declaration : emitter.program.index.variablesAndFields()) {
    lowerDeclarator(emitter, declaration);
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable && emitter.program.syntax.alignsMembers)
      allocateMembers(emitter, variable);
  }
}

} // namespace penumbra
