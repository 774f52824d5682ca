#include "translator/lower/Accesses.h"

#include "translator/analysis/Layouts.h"
#include "translator/check/Devices.h"
#include "translator/check/LoopShape.h"
#include "translator/check/Selections.h"
#include "translator/safety/DefaultChecks.h"

namespace penumbra {

using namespace clang;

void Accesses::addCyclicLoop(const Nest &nest, const Level &level, std::string counter) {
  cyclicLoops[level.shape.loop] = {&nest, &level, std::move(counter)};
}

void Accesses::lower() {
  for (const auto &[token, use] : program.uses) {
    if (use.subscripts.empty()) {
      lowerBareName(use);
      continue;
    }
    dropParentheses(use);
    if (use.subscripts.size() < use.array->rank())
      lowerRow(use);
    else
      lowerElement(use);
  }
}

const Stmt *Accesses::outermostRegion(const Use &use) const {
  const Stmt *outermost = nullptr;
  for (const Stmt *node = use.name; const Stmt *parent = program.index.parent(node);
       node = parent) {
    if (program.begin(node) < use.array->completedBy()->scope.begin || devices.givesAddresses(node))
      break;
    const Construct *construct = program.constructAt(parent);
    if (program.assignments.contains(node) || kernels.contains(node) ||
        (construct && construct->as<frontend::Loop>() && construct->body == node))
      outermost = node;
  }
  return outermost;
}

Accesses::Layout Accesses::layoutFromDescriptor(const GlobalArray &array) {
  Layout layout{{}, call("xmprt_origin", {emitter.descriptor(array)})};
  for (unsigned dimension = 0; dimension + 1 < array.rank(); dimension++) {
    const Constant stride = constantStride(array, dimension);
    layout.strides.push_back(
        stride ? formatted("{0}L", *stride)
               : call("xmprt_stride", {emitter.descriptor(array), std::to_string(dimension)}));
  }
  return layout;
}

Accesses::Layout Accesses::layoutIn(const Stmt *region, const GlobalArray &array) {
  Layout layout = layoutFromDescriptor(array);
  if (!region)
    return layout;
  Region &locals = regions[region];
  const auto [shared, isNew] =
      locals.layouts.try_emplace(layoutKey(program, emitter.effects, array));
  if (!isNew)
    return shared->second;
  Strings declarators;
  const auto hoist = [&](std::string &value, const std::string &suffix) {
    const std::string name = emitter.name(emitter.stem(array) + suffix);
    locals.names.emplace_back(name, nullptr);
    declarators.push_back(name + " = " + std::exchange(value, name));
  };
  for (const auto &[dimension, stride] : llvm::enumerate(layout.strides))
    if (!constantStride(array, dimension))
      hoist(stride, formatted("_stride{0}", dimension));
  hoist(layout.origin, "_origin");
  locals.declarations += "const xmprt_index " + commaSeparated(declarators) + ";\n";
  return shared->second = layout;
}

std::string Accesses::dataIn(const Stmt *region, const Use &use) {
  const GlobalArray &array = *use.array;
  const auto *variable = dyn_cast<VarDecl>(array.declaration);
  const bool isKernel = kernels.contains(region);
  if (!region || (!variable && !isKernel))
    return "";
  Region &locals = regions[region];
  const std::string pointer = emitter.pointer(array, use.name);
  const auto [data, isNew] = locals.data.try_emplace({&array, pointer});
  if (isNew &&
      (isKernel || array.isArrayObject() || emitter.effects.isInvariant(variable, region))) {
    const std::string name = emitter.stem(array) + "_data";
    data->second = variable ? emitter.name(name) : emitter.uniqueName(name + "_of_member");
    locals.names.emplace_back(data->second, &array);
    locals.declarations += formatted("{0} *const {1} = ({0} *){2};\n", emitter.elementType(array),
                                     data->second, pointer);
  }
  return data->second;
}

/// `value`, which reads a descriptor, in a form that can stand where the use does.
std::string Accesses::valueAt(const Use &use, const std::string &suffix, const std::string &value) {
  const DeviceRegion *region = deviceRegionAround(program, use.name);
  return region ? devices.constant(*region, emitter.stem(*use.array) + suffix, value) : value;
}

Accesses::Layout Accesses::layoutOnDevice(const DeviceRegion &region, const GlobalArray &array) {
  const GlobalArray &model =
      *models.try_emplace({&region, layoutKey(program, emitter.effects, array)}, &array)
           .first->second;
  Layout layout = layoutFromDescriptor(model);
  for (const auto &[dimension, stride] : llvm::enumerate(layout.strides))
    if (!constantStride(model, dimension))
      stride = devices.constant(region, formatted("{0}_pitch{1}", emitter.stem(model), dimension),
                                stride);
  layout.origin = devices.constant(region, emitter.stem(model) + "_start", layout.origin);
  return layout;
}

std::string Accesses::extentAt(const Use &use, unsigned dimension) {
  return valueAt(use, "_extent",
                 call("xmprt_extent", {emitter.descriptor(*use.array), std::to_string(dimension)}));
}

/// The start of the call that turns an index into a position.
std::string Accesses::openCyclicPosition(const Use &use, unsigned dimension) {
  const Strings where = {emitter.descriptor(*use.array), std::to_string(dimension)};
  if (!deviceRegionAround(program, use.name))
    return "xmprt_cyclic_position(" + commaSeparated(where) + ", ";
  std::string text = "xmprt_position_in_cycle(";
  for (const std::string field : {"shift", "width", "period"})
    text += valueAt(use, "_" + field, call("xmprt_cyclic_" + field, where)) + ", ";
  return text;
}

/// The counter of the cyclic loop whose iteration this subscript names, or nothing.
std::string Accesses::knownPosition(const Use &use, unsigned dimension) const {
  const ArraySubscriptExpr *subscript = use.subscripts[dimension];
  const GlobalArray::Dimension &along = use.array->dimensions[dimension];
  for (const Stmt *node = subscript; const Stmt *parent = program.index.parent(node);
       node = parent) {
    const auto *loop = dyn_cast<ForStmt>(parent);
    const auto found = cyclicLoops.find(loop);
    if (found == cyclicLoops.end() || loop->getBody() != node)
      continue;
    const auto &[nest, level, counter] = found->second;
    const auto sum =
        asIndexPlusOffset(program, subscript->getIdx(), [level = level](const DeclRefExpr *name) {
          return variableOf(name) == level->shape.variable;
        });
    if (sum && sum->offset && along.offset && nest->on == use.array->with &&
        level->axis == along.axis &&
        nest->axes[*level->axis].offset == *sum->offset + *along.offset)
      return counter;
  }
  return "";
}

/// Puts the array's pointer, between two texts, in the place of its name.
void Accesses::lowerName(const Use &use, const std::string &before, const std::string &after) {
  const TokenRange range = program.rangeOf(use.name);
  if (const DeviceRegion *region = deviceRegionAround(program, use.name))
    return emitter.edits.replace(
        range,
        before + devices.part(*region, *use.array, emitter.pointer(*use.array, use.name)) + after);
  const std::string pointer = emitter.pointerName(*use.array) + after;
  if (isa<MemberExpr>(use.name))
    emitter.edits.prepend(range.begin, before);
  emitter.edits.replace(range.end - 1, isa<MemberExpr>(use.name) ? pointer : before + pointer);
}

void Accesses::lowerBareName(const Use &use) {
  const GlobalArray &array = *use.array;
  const bool isOnDevice = deviceRegionAround(program, use.name);
  if (!array.isArrayObject() && isOnDevice)
    lowerName(use, "((__typeof__(" + emitter.prototype(array) + "))", ")");
  if (!array.isArrayObject())
    return;
  std::string cast = isOnDevice ? "(__typeof__(" + emitter.prototype(array) + ") *)" : "";
  if (array.hasRunTimeExtents()) {
    cast = "(" + emitter.elementType(array) + " (*)";
    for (unsigned dimension = 0; dimension < array.rank(); dimension++)
      cast += "[" + extentAt(use, dimension) + "]";
    cast += ")";
  }
  lowerName(use, "(*" + cast, ")");
}

/// Those of `(a[i])[j]`.
void Accesses::dropParentheses(const Use &use) {
  for (const ArraySubscriptExpr *subscript : llvm::drop_begin(use.subscripts))
    for (const Expr *base = subscript->getBase()->IgnoreImpCasts(); isa<ParenExpr>(base);
         base = cast<ParenExpr>(base)->getSubExpr()->IgnoreImpCasts()) {
      emitter.edits.replace(program.rangeOf(base).begin, "");
      emitter.edits.replace(program.rangeOf(base).end - 1, "");
    }
}

void Accesses::lowerCheckedSubscripts(const Use &use, const std::string &opening) {
  for (const ArraySubscriptExpr *subscript : use.subscripts) {
    const TokenRange inside = subscriptOf(program, subscript).inside;
    const std::string open = emitter.asIndex("(", subscript->getIdx()->getType());
    emitter.edits.replace(inside.begin - 1,
                          subscript == use.subscripts.front() ? "[" + opening + open : open);
    emitter.edits.replace(inside.end, subscript == use.subscripts.back() ? ")})]" : "), ");
  }
}

void Accesses::lowerSubscripts(const Use &use, const Layout &layout, const std::string &closing) {
  for (const auto &[dimension, subscript] : llvm::enumerate(use.subscripts)) {
    const TokenRange inside = subscriptOf(program, subscript).inside;
    const bool isOneToken = inside.end == inside.begin + 1 || isSection(subscript);
    std::string open = isOneToken ? "" : "(", close = isOneToken ? "" : ")";
    open = emitter.asIndex(open, subscript->getIdx()->getType());
    if (const std::string check =
            defaultChecks ? defaultChecks->openSubscriptCheck(use, dimension) : "";
        !check.empty()) {
      open = check + open;
      close += ")";
    }
    const IndexSpace::Dimension *axis = use.array->axisOf(dimension);
    if (axis && axis->isCyclic() && !use.array->dimensions[dimension].hasFullShadow) {
      if (const std::string counter = knownPosition(use, dimension); !counter.empty()) {
        emitter.edits.replace(inside, counter);
        open = close = "";
      } else {
        open = openCyclicPosition(use, dimension) + open;
        close += ")";
      }
    }
    if (dimension < layout.strides.size())
      close += " * " + layout.strides[dimension];
    const bool isLast = dimension + 1 == use.subscripts.size();
    emitter.edits.replace(inside.begin - 1, (dimension == 0 ? "[" : "") + open);
    emitter.edits.replace(inside.end,
                          close + (isLast ? " - " + layout.origin + "]" + closing : " + "));
  }
}

void Accesses::lowerElement(const Use &use) {
  if (const DeviceRegion *region = deviceRegionAround(program, use.name)) {
    lowerName(use, "", "");
    return lowerSubscripts(use, layoutOnDevice(*region, *use.array), "");
  }
  const Stmt *region = outermostRegion(use);
  const std::string check = checks ? checks->openElementCheck(use) : "";
  if (const std::string data = dataIn(region, use); !data.empty())
    emitter.edits.replace(program.rangeOf(use.name), data);
  else
    lowerName(use, "((" + emitter.elementType(*use.array) + " *)", ")");
  if (check.empty())
    lowerSubscripts(use, layoutIn(region, *use.array), "");
  else
    lowerCheckedSubscripts(use, check);
}

/// `a[i]` of a 2-D array keeps its type, and stands where the stored part of that row starts.
void Accesses::lowerRow(const Use &use) {
  const GlobalArray &array = *use.array;
  const unsigned count = use.subscripts.size();
  std::string row = "(*(" + emitter.elementType(array) + " (*)";
  for (unsigned dimension = count; dimension < array.rank(); dimension++) {
    const Constant extent = array.dimensions[dimension].extent;
    row += "[" + (extent ? std::to_string(*extent) : extentAt(use, dimension)) + "]";
  }
  lowerName(use, "((" + emitter.elementType(array) + " *)", ")");
  emitter.edits.prepend(program.begin(use.subscripts.front()->getBase()), row + ")&");
  Layout layout = layoutFromDescriptor(array);
  for (unsigned dimension = 0; dimension < count; dimension++)
    layout.strides[dimension] = valueAt(use, "_pitch", layout.strides[dimension]);
  layout.origin =
      valueAt(use, "_row_start",
              call("xmprt_row_origin", {emitter.descriptor(array), std::to_string(count)}));
  lowerSubscripts(use, layout, ")");
}

} // namespace penumbra
