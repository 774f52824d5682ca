// An OpenACC or OpenMP `target` directive, with the global arrays that its clauses name. The two
// models say the same things in different words, and this is where that difference ends.
#pragma once

#include "translator/check/OpenMP.h"

namespace penumbra {

class DeviceDirective {
public:
  enum class Kind { Compute, Data, Enter, Exit, Update, Declare, Other };

  /// What a clause asks for the variables in its list.
  struct Request {
    enum class Action {
      Move,          // make, drop or update a copy
      Find,          // use the copy that is there
      GiveAddress,   // the name means the device address from here on
      TakeAsAddress, // the name holds a device address already
      Depend,
      Ignore, // a hint, or something that holds anyway
    };
    Action action = Action::Move;
    bool toDevice = false, fromDevice = false;
    bool always = false, mustBePresent = false, finalizes = false;
  };

  /// As C text; a part that is left out is empty.
  struct Subscript {
    bool isTriplet = false;
    std::string first, length, step;
  };

  struct Item {
    const GlobalArray *array = nullptr;
    std::string owner; // the `s.` of a member
    std::vector<Subscript> subscripts;
    Request request;
  };

  /// A clause that takes variables.
  struct List {
    OpenMPPragma::Clause clause;
    std::string modifiers;           // with their colon
    std::vector<Item> items;         // the global arrays
    std::vector<std::string> others; // the rest, as written
  };

  /// Nothing if the pragma is another kind, or its model is off.
  static std::optional<Kind> kindOf(const Program &program, const Pragma &pragma);
  /// The same. Throws a Mistake where a global array stands that cannot.
  static std::optional<DeviceDirective> read(const Program &program, const Pragma &pragma);

  OpenMPPragma words;
  Kind kind;
  std::vector<List> lists;

  TokenIndex at() const { return words.pragma.tokens.begin; }
  Accelerator model() const {
    return words.isOpenACC() ? Accelerator::OpenACC : Accelerator::OpenMP;
  }
  bool anyItem(llvm::function_ref<bool(const Item &)> test) const;
  bool namesArrays() const {
    return anyItem([](const Item &) { return true; });
  }
  /// Whether it may run before earlier device work has ended, or end after later work begins.
  bool isAsynchronous() const;

private:
  DeviceDirective(OpenMPPragma words, Kind kind) : words(std::move(words)), kind(kind) {}
};

/// The statement of each compute or data construct, by its pragma. One in a function that has
/// nothing of XMP is left out.
std::map<TokenIndex, const clang::Stmt *> statementsOfDeviceConstructs(const Program &program);

/// From each `omp declare target` without a list to its `end`.
std::vector<TokenRange> declareTargetRanges(const Program &program);

/// What gives a file-scope array a device copy for the whole run.
struct DeviceDeclaration {
  TokenIndex at = 0;
  Accelerator model = Accelerator::None;
  bool isRange = false; // the array stands between `declare target` and its `end`
};
std::optional<DeviceDeclaration> deviceDeclarationOf(const Program &program,
                                                     const GlobalArray &array);

/// The `}` of the block that holds `token`, or the end of the file.
TokenIndex endOfBlockAround(const Tokens &tokens, TokenIndex token);

} // namespace penumbra
