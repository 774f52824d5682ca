// The C for what -fxmp-auto-reflect and -fxmp-optimize have decided about halos.
#pragma once

#include "translator/lower/Emitter.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// An xmprt_field's initialiser.
std::string fieldValue(Emitter &emitter, const Field &field);

/// The statement with which a `loop` with `peel_and_wait` waits.
std::string waitForExchange(Emitter &emitter, const Construct &loop);

/// An xmprt_halo's.
std::string haloValue(const Halo &halo);

class Exchanges {
public:
  Exchanges(Emitter &emitter, const Decisions &decisions);

  /// Before the accesses are lowered.
  void lowerSubscripts();

  /// What stands for a `reflect`, if it has been changed.
  std::optional<std::string> codeFor(const Construct &reflect);
  /// Puts the tests and the exchange before a stencil, and prepares the shadow for its sums or for
  /// a `reduce_shadow`.
  void surround(const Construct &construct, TokenRange whole);
  /// For any statement, once it is lowered: a loop may have to begin by forgetting an exchange.
  void resetExchangeFlags(const clang::Stmt *statement);

private:
  std::string exchangeCode(const Construct &construct, const PlannedExchange &exchange);
  std::string exchangeCall(const Construct &construct, llvm::ArrayRef<const HaloUpdate *> updates,
                           const std::string &isDone);
  std::string clausesValue(const HaloUpdate &update) const;
  std::string assumptionsCode(const Construct &construct, const Assumptions &assumptions);

  Emitter &emitter;
  const Program &program;
  const Decisions &decisions;
  /// The variables that say whether an exchange has been made in this run of a loop.
  std::map<const clang::Stmt *, std::map<TokenIndex, std::string>> flagsByLoop;
};

} // namespace penumbra
