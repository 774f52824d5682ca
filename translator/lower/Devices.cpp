#include "translator/lower/Devices.h"

#include "translator/check/Devices.h"
#include "translator/print/TokenPrinter.h"

namespace penumbra {
namespace {

using namespace clang;
using Action = DeviceDirective::Request::Action;

std::string withoutSpaces(std::string text) {
  llvm::erase(text, ' ');
  return text;
}

std::string declarationsOf(Emitter &emitter, const Preamble &preamble, TokenIndex at) {
  std::string code;
  for (const Preamble::Part &part : preamble.parts) {
    code += formatted("{0} *{1} XMPRT_UNUSED = ({0} *){2};\n", emitter.elementType(*part.array),
                      part.name, part.pointer);
    if (part.isSized)
      code += formatted(
          "const xmprt_index {0} = {1};\n", part.size,
          call("xmprt_part_size", {emitter.site(at), emitter.descriptor(*part.array), part.name}));
  }
  return code + preamble.constants + preamble.before;
}

std::string pragma(const std::string &text) { return "_Pragma(" + stringLiteral(text) + ") "; }

/// Whether the region runs asynchronously, but must end before the user has a place to wait for it:
/// an XMP reduction follows, or `kernels`, which has no firstprivate, copies in the preamble.
bool mustBeAwaited(const Program &program, const DeviceDirective &directive,
                   const Preamble &preamble) {
  const OpenMPPragma &words = directive.words;
  const auto region = program.deviceRegions.find(directive.at());
  if (region == program.deviceRegions.end() || !(words.has("async") || words.has("nowait")))
    return false;
  if (words.has("kernels") && !preamble.captures.empty())
    return true;
  return llvm::any_of(llvm::make_second_range(program.nests), [&](const Nest &nest) {
    return !nest.construct->as<frontend::Loop>()->reductions.empty() &&
           program.statementRange(nest.construct->body)
               .contains(program.begin(region->second.statement));
  });
}

/// Device code may not name the host's pointer, even for its type.
std::string pointerTypeOf(Emitter &emitter, const std::string &mirror) {
  return emitter.name(mirror + "_pointer");
}

/// Returns the name of the array's xmprt_mirror, which is set as soon as the array has its copy.
std::string declareMirror(Emitter &emitter, const GlobalArray &array, DeviceDeclaration declared) {
  const bool isOpenACC = declared.model == Accelerator::OpenACC;
  const std::string mirror = emitter.uniqueName(emitter.stem(array) + "_mirror"),
                    value = emitter.name("xmp_value");
  const std::string variable = "static xmprt_mirror " + mirror + "; ";
  const TokenIndex completed = array.completedBy()->at();
  emitter.edits.append(
      completed,
      formatted("\ntypedef __typeof__({0}) {1}; ", emitter.pointerName(array),
                pointerTypeOf(emitter, mirror)) +
          (isOpenACC ? variable + pragma("acc declare create(" + mirror + ")")
                     : pragma("omp declare target") + variable + pragma("omp end declare target")));
  const auto valueFor = [&](const std::string &device) {
    return call("xmprt_mirror_for", {emitter.site(declared.at), device, emitter.descriptor(array),
                                     emitter.pointerName(array)});
  };
  emitter.runAtStart(std::max(declared.at, completed),
                     formatted("{0} = {1};\n", mirror, valueFor("0")) + "{ " +
                         formatted("xmprt_mirror {0} = {1}; {2}{3} = {0};", value,
                                   valueFor(deviceTable(emitter, declared.model)),
                                   pragma((isOpenACC ? "acc parallel num_gangs(1) firstprivate("
                                                     : "omp target firstprivate(") +
                                          value + ")"),
                                   mirror) +
                         " }\n");
  return mirror;
}

} // namespace

std::string deviceTable(Emitter &emitter, Accelerator model) {
  // Clang without an offload flag runs every region on the host, and has no library to ask.
  if (emitter.request.backEnd.isClang && emitter.request.accelerator == Accelerator::None)
    return "0";
  const std::string name = model == Accelerator::OpenACC ? "openacc" : "openmp";
  emitter.include("xmprt/" + name + ".h");
  return "&xmprt_" + name;
}

std::string hostOrDeviceCall(Emitter &emitter, StringRef directive, bool acc, Strings &arguments) {
  if (!acc)
    return emitter.directiveCall(directive);
  arguments.push_back(deviceTable(emitter, emitter.request.accelerator));
  return "xmprt_device_" + directive.str();
}

Preamble::Part &Preamble::partOf(Emitter &emitter, const GlobalArray &array,
                                 const std::string &pointer) {
  for (Part &part : parts)
    if (part.array == &array && withoutSpaces(part.pointer) == withoutSpaces(pointer))
      return part;
  const std::string stem = emitter.stem(array);
  return parts.emplace_back(Part{&array, pointer, emitter.uniqueName(stem + "_part"),
                                 emitter.uniqueName(stem + "_size")});
}

Devices::Devices(Emitter &emitter)
    : emitter(emitter), program(emitter.program),
      statements(statementsOfDeviceConstructs(program)) {
  for (const auto &[at, written] : program.tokens.pragmas)
    if (std::optional<DeviceDirective> directive = DeviceDirective::read(program, written))
      directives.emplace(at, std::move(*directive));
  for (const auto &[at, statement] : llvm::reverse(statements))
    constructs[statement].push_back(&directives.at(at));
}

std::string Devices::part(const DeviceRegion &region, const GlobalArray &array,
                          const std::string &pointer) {
  Preamble::Part &part = preambles[region.tokens.begin].partOf(emitter, array, pointer);
  part.isUsed = true;
  return part.name;
}

std::string Devices::constant(const DeviceRegion &region, const std::string &wanted,
                              const std::string &value, StringRef type) {
  Preamble &preamble = preambles[region.tokens.begin];
  std::string &name = preamble.constantsByValue[value];
  if (name.empty()) {
    name = capture(region, emitter.uniqueName(wanted));
    preamble.constants += formatted("const {0} {1} = {2};\n", type, name, value);
  }
  return name;
}

void Devices::surround(const DeviceRegion &region, const std::string &before,
                       const std::string &after) {
  Preamble &preamble = preambles[region.tokens.begin];
  preamble.before.insert(0, before);
  preamble.after += after;
}

std::string Devices::capture(const DeviceRegion &region, const std::string &name) {
  Strings &captures = preambles[region.tokens.begin].captures;
  if (!llvm::is_contained(captures, name))
    captures.push_back(name);
  return name;
}

bool Devices::givesAddresses(const Stmt *statement) const {
  const auto found = constructs.find(statement);
  return found != constructs.end() && llvm::any_of(found->second, [](const DeviceDirective *d) {
           return d->anyItem([](const DeviceDirective::Item &item) {
             return item.request.action == Action::GiveAddress;
           });
         });
}

/// Whether an enclosing construct, or a `declare`, has made the name mean a device address.
bool Devices::holdsAddress(const Preamble::Part &part, TokenIndex at) const {
  const auto says = [&](const DeviceDirective::Item &item) {
    return item.array == part.array && (item.request.action == Action::TakeAsAddress ||
                                        item.request.action == Action::GiveAddress);
  };
  for (auto it = directives.begin(); it != directives.lower_bound(at); ++it) {
    if (!it->second.anyItem(says))
      continue;
    const auto statement = statements.find(it->first);
    if (at < (statement == statements.end() ? endOfBlockAround(program.tokens, it->first)
                                            : program.statementRange(statement->second).end))
      return true;
  }
  return false;
}

void Devices::lowerInquiries() {
  for (const auto &[at, region] : program.deviceRegions)
    for (const Stmt *node : program.index.below(region.statement))
      if (const auto *inquiry = dyn_cast<CallExpr>(node); inquiry && isNodeInquiry(inquiry))
        emitter.edits.replace(program.rangeOf(inquiry),
                              constant(region, calleeName(inquiry).str() + "_here",
                                       call(calleeName(inquiry), {}), "int"));
}

void Devices::lower(const DeviceDirective &directive, TokenRange whole) {
  const TokenIndex at = directive.at();
  if (!directive.namesArrays() && !preambles.count(at))
    return;
  Preamble &preamble = preambles[at];
  lowerDeviceClauses(emitter, directive, preamble,
                     [&](const Preamble::Part &part) { return holdsAddress(part, at); });
  if (mustBeAwaited(program, directive, preamble))
    preamble.after.insert(0,
                          "\n" + pragma(directive.words.isOpenACC() ? "acc wait" : "omp taskwait"));
  const std::string declarations = declarationsOf(emitter, preamble, at);
  if (directive.kind == DeviceDirective::Kind::Declare)
    emitter.edits.prepend(at, declarations);
  else if (!declarations.empty() || !preamble.after.empty())
    emitter.edits.wrap(whole, "{ " + declarations, preamble.after + " }");
}

void Devices::lowerConstructsOf(const Stmt *statement) {
  for (const DeviceDirective *directive : constructs.lookup(statement))
    lower(*directive,
          {directive->at(), program.lastPrintedToken(program.statementRange(statement)) + 1});
}

void Devices::lowerOtherDirectives() {
  for (const auto &[at, directive] : directives)
    if (!statements.count(at))
      lower(directive, {at, at + 1});
  if (!program.hasDeviceDirectives)
    return;
  for (const GlobalArray &array : program.arrays)
    if (const auto declared = deviceDeclarationOf(program, array); declared && declared->isRange)
      mapAtStart(emitter, declared->at, declared->model,
                 {&array, "", {}, {Action::Move, /*toDevice=*/true}});
  lowerDeviceFunctions();
}

/// A function finds a declared array through a variable that has one value on the host and another
/// on the device. It hides the array's pointer and descriptor, so accesses need no change.
void Devices::lowerDeviceFunctions() {
  llvm::DenseMap<const GlobalArray *, std::string> mirrors;
  for (const FunctionDecl *function : deviceFunctions(program)) {
    const auto *body = cast_or_null<CompoundStmt>(function->getBody());
    llvm::SmallPtrSet<const GlobalArray *, 4> seen;
    for (const Stmt *node : program.index.below(body)) {
      const GlobalArray *array =
          isa<DeclRefExpr>(node) ? program.findArray(cast<Expr>(node)) : nullptr;
      if (!array || !seen.insert(array).second)
        continue;
      std::string &mirror = mirrors[array];
      if (mirror.empty())
        mirror = declareMirror(emitter, *array, deviceDeclarationOf(program, *array).value());
      emitter.declareAtTop(
          body, formatted("{3} {0} XMPRT_UNUSED = xmprt_mirrored_data(&{2}); "
                          "const xmprt_array *{1} XMPRT_UNUSED = xmprt_mirrored_array(&{2});",
                          emitter.pointerName(*array), emitter.descriptor(*array), mirror,
                          pointerTypeOf(emitter, mirror)));
    }
  }
}

} // namespace penumbra
