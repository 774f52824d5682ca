// Arithmetic, tables in memory, and the accesses.
#include "runtime/serial/Machine.h"

#include <cstring>
#include <numeric>

namespace penumbra::runtime::serial {
namespace {

constexpr Index far = INT64_MAX / 4;
/// In instructions. Past it no range is split any more.
constexpr Index mostEffortToSplit = Index{1} << 22;
/// A loop this short may be taken turn by turn, and so may a longer one over a table of rows.
constexpr Index fewTurns = 16, mostRows = 1 << 14;
constexpr Index mostResidues = 8;
/// Tables are compared on each call, so a larger one would cost more than dividing gains.
constexpr Index mostTableBytes = Index{16} << 20, mostTables = 1 << 16;

const std::byte *at(Index address) {
  return reinterpret_cast<const std::byte *>(address); // NOLINT(performance-no-int-to-ptr)
}

template <typename Integer>
Index integerAt(Index address, bool isSigned) {
  Integer value = 0;
  std::memcpy(&value, at(address), sizeof value);
  return isSigned ? value : static_cast<Index>(static_cast<std::make_unsigned_t<Integer>>(value));
}

Index integerAt(Index address, Index size, bool isSigned) {
  return size == 1   ? integerAt<std::int8_t>(address, isSigned)
         : size == 2 ? integerAt<std::int16_t>(address, isSigned)
         : size == 4 ? integerAt<std::int32_t>(address, isSigned)
                     : integerAt<std::int64_t>(address, isSigned);
}

/// Those that vary, the widest first.
std::vector<Value::Term> varyingTerms(const Value &value) {
  std::vector<Value::Term> terms;
  std::copy_if(value.begin(), value.end(), std::back_inserter(terms),
               [](const Value::Term &term) { return term.count > 1; });
  std::sort(terms.begin(), terms.end(),
            [](const Value::Term &a, const Value::Term &b) { return a.span() > b.span(); });
  return terms;
}

bool isNonNegative(const Value &value) { return value.isKnown() && value.least() >= 0; }

} // namespace

Interval Table::hull() const {
  const Index reach = stride * (count - 1);
  return {address + std::min<Index>(reach, 0), address + std::max<Index>(reach, 0) + size};
}

bool Table::isUnchanged() const {
  if (bytes.empty())
    return true;
  if (stride == size)
    return std::memcmp(at(address), bytes.data(), bytes.size()) == 0;
  for (Index k = 0; k < count; ++k)
    if (std::memcmp(at(address + k * stride), &bytes[k * size], size) != 0)
      return false;
  return true;
}

bool SliceMachine::maySplit(const Value::Term &term) const {
  return term.loop != Value::freeChoice && term.count > 1 && effort < mostEffortToSplit;
}

bool SliceMachine::askToSplit(const Value::Term &term, Split split) {
  if (maySplit(term) && loops[term.loop].split.kind == Split::Kind::None)
    loops[term.loop].split = split;
  return maySplit(term);
}

bool SliceMachine::askToSplitIntoTurns(const Value &value, Index mostTurns) {
  const std::vector<Value::Term> terms = varyingTerms(value);
  return std::any_of(terms.begin(), terms.end(), [&](const Value::Term &term) {
    const bool isOverRows = term.loop != Value::freeChoice && loops[term.loop].boxed == 0;
    return term.count <= (isOverRows && mostTurns > fewTurns ? mostTurns : fewTurns) &&
           askToSplit(term, {Split::Kind::IntoTurns});
  });
}

/// Sets apart the turns at which the value may lie on both sides of an end of the interval.
void SliceMachine::askToSplitAround(const Value &value, Interval doubtful) {
  const Index edge = value.least() < doubtful.begin ? doubtful.begin : doubtful.end;
  for (const Value::Term &term : varyingTerms(value)) {
    // At turn k, counted from the low end, the value runs from least + c * k over `rest` more.
    const Index c = std::abs(term.coefficient), rest = value.most() - value.least() - term.span();
    Interval zone{std::clamp<Index>(ceilDiv(edge - value.least() - rest, c), 0, term.count),
                  std::clamp<Index>(ceilDiv(edge - value.least(), c), 0, term.count)};
    if (term.coefficient < 0)
      zone = {term.count - zone.end, term.count - zone.begin};
    if (zone.size() < term.count && zone.end > 0 && zone.begin < term.count &&
        askToSplit(term, {Split::Kind::Around, zone}))
      return;
  }
  askToSplitIntoTurns(value, fewTurns);
}

/// 1 if the difference lies in `truth`, and else 0.
Value SliceMachine::compare(const Value &difference, Interval truth) {
  if (difference.isKnown()) {
    const Interval values{difference.least(), difference.most() + 1};
    if (values.clippedTo(truth).empty() || values.clippedTo(truth) == values)
      return Value::of(truth.contains(values.begin) ? 1 : 0);
    askToSplitAround(difference, truth);
  }
  return Value::anyOf(0, 1);
}

Value SliceMachine::multiply(const Value &a, const Value &b) {
  if (!a.isKnown() || !b.isKnown())
    return {};
  if (b.single() && (b.begin() == b.end() || !a.single()))
    return a * b.first();
  if (a.single())
    return b * a.first();
  if (!askToSplitIntoTurns(a, fewTurns))
    askToSplitIntoTurns(b, fewTurns);
  const Value range = Value::join(a * b.least(), a * b.most());
  return range.isKnown() ? Value::anyOf(range.least(), range.most()) : range;
}

Value SliceMachine::divideRoundingDown(const Value &dividend, Index divisor, bool wantsRemainder) {
  const Index low = floorDiv(dividend.least(), divisor), high = floorDiv(dividend.most(), divisor);
  std::optional<Value> quotient = dividend.dividedExactly(divisor);
  if (quotient && wantsRemainder)
    return Value::of(floorMod(dividend.first(), divisor));
  if (low == high)
    quotient = Value::of(low);
  if (quotient)
    return wantsRemainder ? dividend - *quotient * divisor : *quotient;
  const std::vector<Value::Term> terms = varyingTerms(dividend);
  const auto splitsByResidue = [&](const Value::Term &term) {
    return term.coefficient % divisor != 0 &&
           askToSplit(term,
                      {Split::Kind::ByResidue, {}, divisor / std::gcd(divisor, term.coefficient)});
  };
  if ((divisor > mostResidues || std::none_of(terms.begin(), terms.end(), splitsByResidue)) &&
      high - low <= 3)
    askToSplitAround(dividend, {(low + 1) * divisor, far});
  return wantsRemainder ? Value::anyOf(0, divisor - 1) : Value::anyOf(low, high);
}

/// As C does, towards zero.
Value SliceMachine::divide(const Value &dividend, const Value &divisor, bool wantsRemainder) {
  const Index by = divisor.single().value_or(0);
  if (by <= 0)
    return {};
  if (isNonNegative(dividend))
    return divideRoundingDown(dividend, by, wantsRemainder);
  if (isNonNegative(dividend * -1))
    return divideRoundingDown(dividend * -1, by, wantsRemainder) * -1;
  compare(dividend, {0, far});
  if (wantsRemainder)
    return Value::anyOf(1 - by, by - 1);
  return dividend.isKnown() ? Value::anyOf(dividend.least() / by, dividend.most() / by) : Value();
}

Value SliceMachine::combineBits(int operation, const Value &a, const Value &b) {
  if (a.single() && b.single())
    return Value::of(operation == XMPRT_OP_AND  ? a.first() & b.first()
                     : operation == XMPRT_OP_OR ? a.first() | b.first()
                                                : a.first() ^ b.first());
  const Value &other = b.single() ? a : b;
  const Index mask = (b.single() ? b : a).single().value_or(-1);
  if (operation == XMPRT_OP_AND && mask >= 0)
    return other.isKnown() && (mask & (mask + 1)) == 0 ? divideRoundingDown(other, mask + 1, true)
                                                       : Value::anyOf(0, mask);
  if (operation == XMPRT_OP_XOR && mask == 1 && other.isKnown())
    return other + Value::of(1) - divideRoundingDown(other, 2, true) * 2;
  if (!isNonNegative(a) || !isNonNegative(b))
    return {};
  if (!askToSplitIntoTurns(a, fewTurns))
    askToSplitIntoTurns(b, fewTurns);
  return Value::anyOf(0, a.most() + b.most());
}

Value SliceMachine::convert(const Value &value, Index bits) {
  const Index count = Index{1} << std::abs(bits), least = bits < 0 ? -count / 2 : 0;
  if (!value.isKnown())
    return std::abs(bits) <= 16 ? Value::anyOf(least, least + count - 1) : Value();
  if (value.least() >= least && value.most() < least + count)
    return value;
  const Value wrapped =
      divideRoundingDown(value - Value::of(least), count, true) + Value::of(least);
  return wrapped.isExact() || std::abs(bits) <= 16 ? wrapped : Value();
}

Value SliceMachine::compute(const Frame &frame, const Instruction &instruction) {
  const auto &[operation, target, left, right, value] = instruction;
  if (operation == XMPRT_OP_LOAD)
    return load(frame, instruction);
  const Value none, &a = left >= 0 ? frame.registers[left] : none,
                    &b = right >= 0 ? frame.registers[right] : none;
  const Index shift = b.single().value_or(-1);
  const bool isUnsigned =
      operation >= XMPRT_OP_DIVIDE && operation <= XMPRT_OP_SHIFT_RIGHT && value != 0;
  if (isUnsigned && !(isNonNegative(a) && isNonNegative(b))) {
    // A negative number stands for a huge one.
    const std::optional<Index> isSmall = compare(a, {0, far}).single(),
                               isOtherSmall = compare(b, {0, far}).single();
    if (operation == XMPRT_OP_REMAINDER && shift > 0)
      return Value::anyOf(0, shift - 1);
    if (operation != XMPRT_OP_LESS)
      return {};
    if (!isSmall || !isOtherSmall || isSmall != isOtherSmall)
      return isSmall && isOtherSmall ? Value::of(*isSmall) : Value::anyOf(0, 1);
  }
  switch (operation) {
  case XMPRT_OP_CONSTANT:
    return Value::of(value);
  case XMPRT_OP_ADDRESS:
    return Value::of(reinterpret_cast<Index>(frame.slice.addresses[value]));
  case XMPRT_OP_PRIVATE:
    return Value(Value::Kind::Private);
  case XMPRT_OP_COPY:
    return a;
  case XMPRT_OP_ADD:
    return a + b;
  case XMPRT_OP_SUBTRACT:
    return b.isPrivate() ? Value() : a - b;
  case XMPRT_OP_MULTIPLY:
    return multiply(a, b);
  case XMPRT_OP_DIVIDE:
  case XMPRT_OP_REMAINDER:
    return divide(a, b, operation == XMPRT_OP_REMAINDER);
  case XMPRT_OP_LESS:
    return compare(b.isPrivate() ? Value() : a - b, {-far, 0});
  case XMPRT_OP_EQUAL:
    return compare(b.isPrivate() ? Value() : a - b, {0, 1});
  case XMPRT_OP_SHIFT_RIGHT:
    return a.isKnown() && shift >= 0 && shift < 56 ? divideRoundingDown(a, Index{1} << shift, false)
                                                   : Value();
  case XMPRT_OP_SHIFT_LEFT:
    if (b.isKnown() && !b.single())
      askToSplitIntoTurns(b, fewTurns);
    return shift >= 0 && shift < 56 ? a * (Index{1} << shift) : Value();
  case XMPRT_OP_AND:
  case XMPRT_OP_OR:
  case XMPRT_OP_XOR:
    return combineBits(operation, a, b);
  case XMPRT_OP_CONVERT:
    return convert(a, value);
  case XMPRT_OP_WITHIN:
    return a.isKnown() || a.isPrivate() ? a : b + Value::anyOf(0, value);
  default:
    return {};
  }
}

bool SliceMachine::readTable(Index address, Index size, Index count, Index stride) {
  if (tablesRead.count({address, size, count, stride}) != 0)
    return true;
  Table table{address, size, count, stride, uncertainty == 0 && trials == 0, {}};
  if (tableBytes + size * count > mostTableBytes ||
      static_cast<Index>(result.tables.size()) == mostTables ||
      !memory.prepare(table.hull(), table.isSure))
    return false;
  tablesRead.insert({address, size, count, stride});
  tableBytes += size * count;
  for (Index k = 0; k < count; ++k)
    table.bytes.insert(table.bytes.end(), at(address + k * stride),
                       at(address + k * stride + size));
  result.tables.push_back(std::move(table));
  return true;
}

/// For an address that follows one loop. Rows of one size, and `north[i] = i - 1`, form a
/// progression.
Value SliceMachine::loadProgression(const Value &address, const Value::Term &term, EntryType type) {
  const Index size = type.size;
  const Interval bytes{address.least(), address.most() + size};
  if (size * term.count > mostTableBytes - tableBytes ||
      !memory.prepare(bytes, uncertainty == 0 && trials == 0))
    return {};
  // A rank that remembers this inspection must fetch what one that repeats it does.
  if (memory.mayChange(bytes))
    result.tables.push_back({bytes.begin, bytes.size(), 1, 0, uncertainty == 0 && trials == 0, {}});
  const auto entry = [&](Index k) {
    return integerAt(address.first() + k * term.coefficient, size, type.isSigned);
  };
  if (!Value::of(entry(0)).isKnown() || !Value::of(entry(1)).isKnown())
    return {};
  const Index step = entry(1) - entry(0);
  const Interval alike = type.isPointer ? memory.objectAround(entry(0)) : Interval{-far, far};
  Index length = 1;
  while (length < term.count && alike.contains(entry(length)) &&
         entry(length) == entry(length - 1) + step)
    ++length;
  const bool isOverRows = loops[term.loop].boxed == 0 && term.count <= mostRows;
  const bool isAtEdge = loops[term.loop].turns.first < fewTurns || term.count - length <= fewTurns;
  if (length < term.count && !isOverRows && !isAtEdge && length < term.count / fewTurns)
    return loadRange(address, type);
  if (length < term.count && !askToSplit(term, {Split::Kind::Around, {0, length > 2 ? length : 1}}))
    return loadRange(address, type);
  // Even the piece that is given up rests on the entries that ended it.
  return readTable(address.first(), size, std::min(length + 1, term.count), term.coefficient) &&
                 length == term.count
             ? Value::of(entry(0), {term.loop, step, term.count})
             : Value();
}

Value SliceMachine::loadRange(const Value &address, EntryType type) {
  const Index size = type.size;
  Region rows{address.first(), {}};
  double entries = 1;
  for (const Value::Term &term : varyingTerms(address)) {
    rows.loops.push_back({term.count, term.coefficient});
    entries *= static_cast<double>(term.count);
  }
  if (entries * static_cast<double>(size) > mostTableBytes)
    return {};
  rows = rows.merged();
  const Loop row = rows.loops.empty() ? Loop{1, 0} : rows.loops.back();
  rows.loops.resize(std::max<std::size_t>(rows.loops.size(), 1) - 1);
  Index least = INT64_MAX, most = INT64_MIN;
  for (Index r = 0; r < rows.size(); ++r) {
    if (!readTable(rows[r], size, row.count, row.stride))
      return {};
    for (Index k = 0; k < row.count; ++k) {
      const Index entry = integerAt(rows[r] + k * row.stride, size, type.isSigned);
      least = std::min(least, entry);
      most = std::max(most, entry);
    }
  }
  if (type.isPointer && least != most && !memory.objectAround(least).contains(most))
    return {};
  return Value::anyOf(least, most);
}

Value SliceMachine::load(const Frame &frame, const Instruction &instruction) {
  const Value &address = frame.registers[instruction.left];
  const bool isPointer = instruction.right == 0;
  const Index size = isPointer ? Index{sizeof(void *)} : std::abs(instruction.right);
  const EntryType type{size, instruction.right < 0, isPointer};
  if (!address.isKnown())
    return {};
  const bool isNeeded = instruction.value == XMPRT_FOR_ADDRESS ||
                        (instruction.value == XMPRT_FOR_RESULT && frame.isResultNeeded);
  if (!isNeeded && (address.begin() != address.end() ||
                    memory.mayChange({address.first(), address.first() + size})))
    return {};
  const std::vector<Value::Term> terms = varyingTerms(address);
  if (terms.size() == 1 && terms[0].loop != Value::freeChoice)
    return loadProgression(address, terms[0], type);
  const auto isShort = [&](const Value::Term &term) {
    return term.count <= fewTurns && askToSplit(term, {Split::Kind::IntoTurns});
  };
  return std::any_of(terms.rbegin(), terms.rend(), isShort) ? Value() : loadRange(address, type);
}

/// Whether this iteration has written all of those bytes already.
bool SliceMachine::isStored(const Value &address, Index size) const {
  Runs fixed;
  for (const Store &store : stores) {
    if (store.size >= size && store.address.isSameAs(address))
      return true;
    if (store.address.single())
      fixed.push_back({store.address.first(), store.address.first() + store.size});
  }
  normalize(fixed);
  const Runs read{{address.least(), address.most() + size}};
  return intersection(fixed, read) == read;
}

void SliceMachine::noteTouch(Access::Kind kind, const Value &address, const Value &size) {
  Value inTurn = address;
  for (int depth = independentLoop + 1; depth < static_cast<int>(loops.size()); ++depth)
    inTurn = inTurn.outsideLoop(depth);
  touches.push_back({inTurn, inTurn.outsideLoop(independentLoop),
                     size.isKnown() ? size.most() : far, loops[independentLoop].turns.first,
                     kind == Access::Kind::Write});
}

/// Two accesses keep apart if their ranges do, or if they move together and stay within one stride.
bool SliceMachine::areTurnsIndependent() const {
  const auto keepsApart = [&](const Touch &write, const Touch &other) {
    if (!write.inLoop.isKnown() || !other.inLoop.isKnown())
      return write.inLoop.isKnown() && other.inLoop.isPrivate() && !other.writes;
    const Value apart = write.inLoop - other.inLoop, inTurn = write.inTurn - other.inTurn;
    if (apart.isKnown() && (apart.least() >= other.size || apart.most() <= -write.size))
      return true;
    const Index stride = std::abs(write.inTurn.coefficientOf(independentLoop));
    return write.piece == other.piece && inTurn.isKnown() &&
           inTurn.coefficientOf(independentLoop) == 0 && inTurn.most() + write.size <= stride &&
           other.size - inTurn.least() <= stride;
  };
  return std::all_of(touches.begin(), touches.end(), [&](const Touch &write) {
    return !write.writes || std::all_of(touches.begin(), touches.end(), [&](const Touch &other) {
      return keepsApart(write, other);
    });
  });
}

void SliceMachine::record(Access::Kind kind, const Value &address, const Value &size) {
  if (trials == 0 && independentLoop >= 0 && independentLoop < static_cast<int>(loops.size()) &&
      kind != Access::Kind::ReadAbove)
    noteTouch(kind, address, size);
  if (trials > 0 || address.isPrivate() || (size.isKnown() && size.most() <= 0))
    return;
  if (!address.isKnown() || !size.isKnown()) {
    result.hasFailed = true;
    return;
  }
  if (kind == Access::Kind::Read && isStored(address, size.most()))
    return;
  const bool isExact = address.isExact() && size.single();
  Access access{kind, isExact && uncertainty == 0, true, address.first(), size.most(), {}, {}};
  if (access.writes() && isExact)
    stores.push_back({address, access.size});
  for (const OpenLoop &loop : loops)
    if (loop.boxed >= 0)
      access.motions[loop.boxed].ordinals = loop.turns;
  for (const Value::Term &term : address) {
    if (term.loop != Value::freeChoice && loops[term.loop].boxed >= 0) {
      access.motions[loops[term.loop].boxed].stride = term.coefficient;
    } else if (term.count > 1) {
      access.address -= term.coefficient < 0 ? term.span() : 0;
      access.inner.push_back({term.count, std::abs(term.coefficient)});
    }
  }
  result.accesses.push_back(std::move(access));
}

} // namespace penumbra::runtime::serial
