// What all of lowering shares: the edits so far, the names of generated variables, and the C text
// of values, types and descriptors.
#pragma once

#include "translator/Translate.h"
#include "translator/analysis/Effects.h"
#include "translator/print/Edits.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace penumbra {

using Strings = std::vector<std::string>;

std::string commaSeparated(const Strings &items);
/// `(type[]){items}`, or a null pointer if there are none.
std::string arrayLiteral(llvm::StringRef type, const Strings &items);
/// `function(arguments)`.
std::string call(llvm::StringRef function, const Strings &arguments);

/// A number that grows with each iteration of the loop.
std::string serialOrdinal(const LoopShape &shape);

class Emitter {
public:
  Emitter(const Program &program, const Effects &effects, const TranslationRequest &request)
      : program(program), effects(effects), request(request) {}

  const Program &program;
  const Effects &effects;
  const TranslationRequest &request;
  Edits edits;

  // ---- Text. It includes the edits made so far, so lower what is inside first. ----

  std::string text(TokenRange range) const;
  std::string text(const clang::Expr *expression) const;
  /// In parentheses, unless it is one token.
  std::string term(TokenRange range) const;
  std::string term(const clang::Expr *expression) const;
  /// A term that becomes an xmprt_index without a warning: cast, if it is a size_t or the like.
  std::string index(const clang::Expr *expression) const;
  std::string asIndex(const std::string &term, clang::QualType type) const;
  /// The same for an operand of a directive.
  std::string term(const Construct &construct, frontend::Span span) const;
  std::string term(const Construct &construct, const std::optional<frontend::Span> &span,
                   llvm::StringRef absent) const;
  /// The directive as the user wrote it.
  std::string comment(const Construct &construct) const;

  // ---- Names ----

  /// `wanted`, changed if the program uses that name.
  std::string name(std::string wanted) const;
  /// The same, and different from every earlier result.
  std::string uniqueName(const std::string &wanted);
  /// The address of the xmprt_site for the directive or call at `token`.
  std::string site(TokenIndex token);
  /// One that no other caller has.
  std::string newSite(TokenIndex token);
  /// A new static int, which starts as 0.
  std::string newFlag(const std::string &wanted);
  /// One that all callers on that line share; the runtime must keep nothing in it.
  std::string sharedSite(TokenIndex token);
  /// `xmprt_` and `function`, or its variant under -fxmp-check.
  std::string directiveCall(llvm::StringRef function) const {
    return (request.checks ? "xmprt_checked_" : "xmprt_") + function.str();
  }
  /// What the names of an object's generated variables start with; no other in its scope has the
  /// same.
  std::string stem(const IndexSpace &space) { return stem(&space, space.name, *space.declaredBy); }
  std::string stem(const GlobalArray &array) {
    return stem(&array, array.name(), *array.alignedBy);
  }
  template <typename Object>
  std::string descriptor(const Object &object) {
    return name(stem(object) + "_desc");
  }

  // ---- Arrays and types ----

  /// The variable that points at the local section. An array becomes a pointer to its own type
  /// under another name, so that an access which was not translated cannot compile.
  std::string pointerName(const GlobalArray &array) const;
  /// The same as an expression, for the name or member access `named`.
  std::string pointer(const GlobalArray &array, const clang::Expr *named) const;
  /// An lvalue that has the array's or pointer's declared type.
  std::string prototype(const GlobalArray &array) const;
  /// `type` by its name if it is built in, and otherwise as that of `example`.
  std::string typeName(clang::QualType type, const std::string &example) const;
  std::string elementType(const GlobalArray &array) const;
  /// The extent that the declaration of `base` gives a dimension, or XMPRT_NONE. `lvalue` spells
  /// it.
  std::string declaredExtent(const clang::Expr *base, const std::string &lvalue,
                             unsigned dimension);

  // ---- Code that goes elsewhere ----

  /// Puts a declaration at the top of a block, above anything that a `goto` could skip.
  void declareAtTop(const clang::CompoundStmt *block, const std::string &declaration);
  /// Puts file-scope code above the token, and above whatever else is put before that.
  void putAbove(TokenIndex token, const std::string &code) { fileScopeCode[token] += code; }
  std::vector<TokenRange> movedText; // into kernels
  /// Runs statements when XMP starts, in the order of their tokens.
  void runAtStart(TokenIndex token, const std::string &statements);
  /// File-scope code above the user's first line, and below the last.
  std::string prologue, epilogue;
  void need(llvm::StringRef flag) { needs.insert(flag.str()); }
  /// Includes one more of the runtime's headers above the user's first line.
  void include(llvm::StringRef header) { headers.insert(header.str()); }

  /// Changes to an OpenMP or OpenACC pragma, made once all loops are lowered.
  struct PragmaChange {
    bool dropsCollapse = false;
    Strings privates;
    std::map<size_t, std::string> clauses; // new text, by the position of the clause's name
    Strings added;
    bool isDropped = false;
  };
  std::map<const Pragma *, PragmaChange> pragmaChanges;
  /// The widths of the inferred shadows that have room for rims.
  std::map<const GlobalArray *, std::string> deepShadows;

  /// The whole translated file.
  std::string finish();

  /// Tells other files something about a function of this one; see XMPRT_PROMISES.
  void promise(llvm::StringRef what, llvm::StringRef function);
  /// C for whether another file's function has made that promise.
  std::string testOfPromise(llvm::StringRef what, llvm::StringRef function);

private:
  std::string stem(const void *object, const std::string &name, const Construct &declaration);
  std::string prelude() const;
  std::string startUp() const;

  llvm::StringMap<unsigned> timesUsed;
  std::multimap<TokenIndex, std::string> sites;
  std::map<TokenIndex, std::string> siteAt;
  Strings flags;
  std::map<std::pair<llvm::StringRef, unsigned>, TokenIndex> firstOnLine;
  llvm::DenseMap<const void *, std::string> stems, parameterExtents;
  llvm::StringMap<llvm::SmallPtrSet<const clang::FunctionDecl *, 4>> stemUsers; // null for the file
  llvm::MapVector<const clang::CompoundStmt *, std::string> blockTops;
  std::map<TokenIndex, std::string> startStatements, fileScopeCode;
  std::set<std::string> needs, headers;
};

} // namespace penumbra
