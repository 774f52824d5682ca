// XcalableMP/C directives as plain values.
//
// The front end knows no C: an expression is a span of the directive's tokens, which the translator
// hands to Clang. Lists of dimensions are in square order; one that was written round has been
// reversed, and says so, since its numbers read differently.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace penumbra::frontend {

constexpr unsigned maxRank = 7;

/// Tokens [begin, end) of the directive, counted from the word after `xmp`.
struct Span {
  unsigned begin = 0, end = 0;
};
using Expr = Span;

struct Name {
  std::string text;
  unsigned token = 0;
};

/// `a`, or `v.m`: a member of a struct variable or, in `align` and `shadow`, of a struct tag.
struct ArrayName {
  Name name;
  std::optional<Name> member;
};

enum class Notation { Square, Round };

template <typename T>
struct Dimensions {
  std::vector<T> items;
  Notation notation = Notation::Square;
  Span span;
};

struct Subscript {
  enum class Kind { Index, Triplet, Own };
  Kind kind = Kind::Index;
  std::optional<Expr> first, bound, step; // an index is `first`
  Span span;
};

/// A node array or template, bare or subscripted.
struct Reference {
  Name name;
  std::optional<Dimensions<Subscript>> subscripts;
};

/// An operand of `bcast` or a location variable: `x`, `v.m`, `a[2][0:n]`.
struct Variable {
  ArrayName name;
  std::vector<Subscript> subscripts;
  Span span;
};

/// `w`, `below:above`, `/periodic/w`, `/unbound/w`, or the `*` of a full shadow.
struct Width {
  std::optional<Expr> below, above; // both absent for `*`; `above` is absent for a plain `w`
  bool periodic = false, unbound = false;
  Span span;
};

struct Nodes {
  enum class Source { Entire, Executing, Reference };
  Name name;
  Dimensions<std::optional<Expr>> sizes; // absent for `*`
  Source source = Source::Entire;
  std::optional<Reference> reference;
};

/// `n` sets `bound` alone; `a:b` sets both; `:` sets neither.
struct TemplateExtent {
  std::optional<Expr> first, bound;
};

struct Template {
  Name name;
  Dimensions<TemplateExtent> extents;
};

struct Format {
  enum class Kind { Whole, Block, Cyclic, Gblock };
  Kind kind = Kind::Whole;
  std::optional<Expr> argument; // absent for `block`, `cyclic` and `gblock(*)`
  Span span;
};

struct Distribute {
  Name target;
  Dimensions<Format> formats;
  Name onto;
};

/// Where one array dimension goes, with dummies and colons already paired.
struct AlignedDimension {
  std::optional<unsigned> axis; // the template dimension in square order; absent if collapsed
  std::optional<Expr> offset;   // with its sign: the `+ 2` of `i + 2`, the `- k + 1` of `i - k + 1`
  bool byColon = false;         // paired by `:`, so element 0 goes with the template's lower bound
};

struct Align {
  ArrayName array;
  std::vector<AlignedDimension> dimensions;
  Name with;
  unsigned templateRank = 0; // as written
};

struct Shadow {
  ArrayName array;
  std::vector<Width> widths;
};

struct StaticDesc {
  Name name;
};

/// Any declarative directive. A list or a combined directive is spelt out, one entry per name and
/// attribute, in an order in which they can take effect.
struct Declarations {
  std::vector<std::variant<Nodes, Template, Distribute, Align, Shadow, StaticDesc>> items;
};

struct TemplateFix {
  Name target;
  std::optional<Dimensions<Format>> formats;
  std::optional<Dimensions<TemplateExtent>> extents;
};

struct Task {
  Reference on;
  bool nocomm = false;
};

struct Tasks {};

/// `-` arrives as Sum.
enum class Operator {
  Sum,
  Product,
  BitAnd,
  BitOr,
  BitXor,
  And,
  Or,
  Max,
  Min,
  FirstMax,
  FirstMin,
  LastMax,
  LastMin
};

struct Reduced {
  Operator kind = Operator::Sum;
  Variable variable;
  std::vector<Variable> locations;
};

struct Reshape {
  enum class Kind { Expand, Margin, PeelAndWait };
  Kind kind = Kind::Expand;
  std::vector<Width> widths; // in the square order of the `on` reference
  std::optional<Expr> async; // of peel_and_wait
  Span span;
};

struct Loop {
  std::vector<Name> indices; // empty if the list is left out
  Reference on;
  std::vector<Reduced> reductions; // of all its clauses
  std::optional<Reshape> reshape;
  bool acc = false;   // the reduction is of device copies
  bool stale = false; // it reads old shadow cells on purpose
};

struct Array {
  Reference on;
};

/// `reflect`, `reduce_shadow`, `reflect_init` or `reflect_do`.
struct Reflect {
  /// `reflect_init` only records its widths, and `reflect_do` exchanges with the recorded ones.
  enum class Phase { Whole, Init, Do };
  bool reduces = false;
  std::vector<ArrayName> arrays;
  std::vector<Width> widths; // empty without the clause
  bool orthogonal = false;
  std::optional<Expr> async;
  Phase phase = Phase::Whole;
  bool acc = false; // here and below: the operands are the device copies
};

struct Gmove {
  enum class Mode { Collective, In, Out };
  Mode mode = Mode::Collective;
  std::optional<Expr> async;
  bool acc = false;
  std::optional<ArrayName> accOnly = {}; // the `v` of `acc(v)`
};

struct Barrier {
  std::optional<Reference> on;
  bool acc = false;
};

struct Reduction {
  std::vector<Reduced> items;
  std::optional<Reference> on;
  std::optional<Expr> async;
  bool acc = false;
};

struct Bcast {
  std::vector<Variable> variables;
  std::optional<Reference> from, on;
  std::optional<Expr> async;
  bool acc = false;
};

struct WaitAsync {
  std::vector<Expr> ids;
  std::optional<Reference> on;
  bool acc = false;
};

/// `coarray x, y : [2][*]`, the obsolete way to declare coarrays.
struct CoarrayList {
  std::vector<Name> names;
  std::vector<Expr> coextents; // without the `*`
};

/// `coarray on p :: x, y`.
struct CoarrayOn {
  Name nodes;
  std::vector<Name> names;
};

struct Image {
  Name nodes;
};

/// `post` or `wait`. Only a wait may leave anything out.
struct Signal {
  bool waits = false;
  std::optional<Reference> node;
  std::optional<Expr> tag;
};

/// `lock` or `unlock`.
struct Lock {
  bool releases = false;
  Expr lock;
  std::optional<Expr> acquired, status;
};

struct Directive {
  std::string name; // the first keyword, in lower case
  bool profile = false;
  std::variant<Declarations, TemplateFix, Task, Tasks, Loop, Array, Reflect, Gmove, Barrier,
               Reduction, Bcast, WaitAsync, CoarrayList, CoarrayOn, Image, Signal, Lock>
      form;
};

} // namespace penumbra::frontend
