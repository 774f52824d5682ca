#include "translator/analysis/Affine.h"

#include "llvm/ADT/STLExtras.h"

#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>
#include <map>
#include <memory>

namespace penumbra {
namespace {

constexpr unsigned long mostOperations = 100000; // of isl, for one question

template <auto release>
struct Releaser {
  template <typename T>
  void operator()(T *object) const {
    release(object);
  }
};
using Set = std::unique_ptr<isl_basic_set, Releaser<isl_basic_set_free>>;
using Matrix = std::unique_ptr<isl_mat, Releaser<isl_mat_free>>;
using Number = std::unique_ptr<isl_val, Releaser<isl_val_free>>;

/// Facts whose symbols are numbered from 0 in order of appearance. Most nests of a program then ask
/// the same few questions.
class Question {
public:
  void add(const Affine &fact) {
    Affine row{fact.constant};
    for (const auto &[symbol, coefficient] : fact.terms) {
      const auto position = static_cast<SymbolId>(llvm::find(symbols, symbol) - symbols.begin());
      if (position == symbols.size())
        symbols.push_back(symbol);
      row = row + Affine::of(position) * coefficient;
    }
    rows.push_back(std::move(row));
  }

  /// Adds the facts that share a symbol with the question, at any remove. No others bear on it.
  void addRelated(const Facts &facts) {
    std::vector<bool> isAdded(facts.size());
    for (size_t known = 0; std::exchange(known, rows.size()) != rows.size();)
      for (const auto &[i, fact] : llvm::enumerate(facts))
        if (!isAdded[i] && llvm::any_of(fact.terms, [&](const Affine::Term &term) {
              return llvm::is_contained(symbols, term.first);
            })) {
          isAdded[i] = true;
          add(fact);
        }
  }

  Facts rows;
  std::vector<SymbolId> symbols; // the caller's, by number
};

/// isl, and the answers that it has given. Past its budget its calls return null.
class Solver {
public:
  static Solver &instance() {
    thread_local Solver solver;
    return solver;
  }

  bool isEmpty(const Question &question) {
    const auto [known, isNew] = emptiness.try_emplace(question.rows);
    if (isNew)
      known->second = isl_basic_set_is_empty(setOf(question).get()) == isl_bool_true;
    return known->second;
  }

  /// What the rows say of the kept symbols alone, or nothing if they are impossible.
  const std::optional<Facts> &project(const Question &question, const std::vector<bool> &isKept) {
    const auto [known, isNew] = projections.try_emplace({question.rows, isKept});
    if (!isNew)
      return known->second;
    Set set = setOf(question);
    for (unsigned symbol = 0; symbol < isKept.size(); symbol++)
      if (!isKept[symbol])
        set.reset(isl_basic_set_eliminate(set.release(), isl_dim_set, symbol, 1));
    set.reset(isl_basic_set_remove_divs(set.release()));
    if (isl_basic_set_plain_is_empty(set.get()) == isl_bool_true)
      return known->second;
    Facts facts = rowsOf(Matrix(isl_basic_set_inequalities_matrix(
        set.get(), isl_dim_cst, isl_dim_set, isl_dim_param, isl_dim_div)));
    for (const Affine &zero : rowsOf(Matrix(isl_basic_set_equalities_matrix(
             set.get(), isl_dim_cst, isl_dim_set, isl_dim_param, isl_dim_div))))
      llvm::append_values(facts, zero, -zero);
    return known->second = std::move(facts);
  }

private:
  Solver() : context(isl_ctx_alloc()) {
    isl_options_set_on_error(context.get(), ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context.get(), mostOperations);
  }

  /// Also starts a new budget.
  Set setOf(const Question &question) const {
    isl_ctx *const isl = context.get();
    isl_ctx_reset_operations(isl);
    const auto count = static_cast<int>(question.symbols.size());
    isl_mat *rows = isl_mat_alloc(isl, question.rows.size(), count + 1);
    for (const auto &[i, row] : llvm::enumerate(question.rows))
      for (int column = 0; column <= count; column++)
        rows = isl_mat_set_element_val(
            rows, static_cast<int>(i), column,
            isl_val_int_from_si(isl, column == 0 ? row.constant : row.coefficient(column - 1)));
    return Set(isl_basic_set_from_constraint_matrices(
        isl_space_set_alloc(isl, 0, count), isl_mat_alloc(isl, 0, count + 1), rows, isl_dim_cst,
        isl_dim_set, isl_dim_param, isl_dim_div));
  }

  /// Leaves out those with huge numbers, which is always safe.
  static Facts rowsOf(const Matrix &matrix) {
    Facts rows;
    for (int i = 0; i < isl_mat_rows(matrix.get()); i++) {
      Affine row;
      bool fits = true;
      for (int column = 0; fits && column < isl_mat_cols(matrix.get()); column++) {
        const Number entry(isl_mat_get_element_val(matrix.get(), i, column));
        fits = entry && isl_val_n_abs_num_chunks(entry.get(), 1) < 8;
        const int64_t value = fits ? isl_val_get_num_si(entry.get()) : 0;
        row = column == 0 ? row + value : row + Affine::of(column - 1) * value;
      }
      if (fits && row.isSafeFromOverflow())
        rows.push_back(std::move(row));
    }
    return rows;
  }

  std::unique_ptr<isl_ctx, Releaser<isl_ctx_free>> context;
  std::map<Facts, bool> emptiness;
  std::map<std::pair<Facts, std::vector<bool>>, std::optional<Facts>> projections;
};

} // namespace

int64_t Affine::coefficient(SymbolId symbol) const {
  for (const Term &term : terms)
    if (term.first == symbol)
      return term.second;
  return 0;
}

std::optional<SymbolId> Affine::loneSymbol() const {
  return terms.size() == 1 && terms[0].second == 1 ? std::optional(terms[0].first) : std::nullopt;
}

Affine Affine::substituted(SymbolId symbol, const Affine &value) const {
  return *this + (value - of(symbol)) * coefficient(symbol);
}

bool Affine::isSafeFromOverflow() const {
  return constant > -greatestConstant && constant < greatestConstant &&
         llvm::all_of(
             terms, [](const Term &term) { return std::abs(term.second) <= greatestCoefficient; });
}

Affine Affine::operator+(const Affine &other) const {
  Affine sum{constant + other.constant, terms};
  for (const Term &term : other.terms) {
    auto *place = llvm::lower_bound(sum.terms, term, llvm::less_first());
    if (place == sum.terms.end() || place->first != term.first)
      sum.terms.insert(place, term);
    else if ((place->second += term.second) == 0)
      sum.terms.erase(place);
  }
  return sum;
}

Affine Affine::operator*(int64_t factor) const {
  if (factor == 0)
    return {};
  Affine product{constant * factor, terms};
  for (Term &term : product.terms)
    term.second *= factor;
  return product;
}

bool isImpossible(const Facts &facts) {
  Question question;
  for (const Affine &fact : facts)
    question.add(fact);
  return Solver::instance().isEmpty(question);
}

bool proves(const Facts &facts, const Affine &form) {
  if (form.isConstant())
    return form.constant >= 0;
  if (llvm::any_of(facts, [&](const Affine &fact) {
        return fact.terms == form.terms && fact.constant <= form.constant;
      }))
    return true;
  Question question;
  question.add(-form - 1);
  question.addRelated(facts);
  return question.rows.size() > 1 && Solver::instance().isEmpty(question);
}

std::vector<Affine> lowerBounds(const Affine &form, const Facts &facts,
                                llvm::function_ref<bool(SymbolId)> isKept) {
  if (llvm::all_of(llvm::make_first_range(form.terms), isKept))
    return {form};
  // The bounds are those of a new symbol that is at least `form`.
  constexpr SymbolId above = ~SymbolId{0};
  Question question;
  question.add(Affine::of(above) - form);
  const SymbolId result = question.symbols.size() - 1;
  question.addRelated(facts);
  std::vector<bool> kept;
  for (const SymbolId symbol : question.symbols)
    kept.push_back(symbol == above || isKept(symbol));
  const std::optional<Facts> &rows = Solver::instance().project(question, kept);
  if (!rows)
    return {Affine()};
  std::vector<Affine> bounds;
  for (const Affine &row : *rows) {
    if (row.coefficient(result) != 1)
      continue;
    Affine &bound = bounds.emplace_back(Affine{-row.constant});
    for (const auto &[number, coefficient] : row.terms)
      if (number != result)
        bound = bound - Affine::of(question.symbols[number]) * coefficient;
  }
  llvm::sort(bounds);
  return bounds;
}

std::optional<int64_t> leastValue(const Affine &form, const Facts &facts) {
  const std::vector<Affine> bounds = lowerBounds(form, facts, [](SymbolId) { return false; });
  return bounds.empty() ? std::nullopt : std::optional(bounds.back().constant);
}

std::optional<int64_t> greatestValue(const Affine &form, const Facts &facts) {
  const std::optional<int64_t> least = leastValue(-form, facts);
  return least ? std::optional(-*least) : std::nullopt;
}

} // namespace penumbra
