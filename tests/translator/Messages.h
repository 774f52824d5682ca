// What a few lines of source must make the translator say. `$` marks the token that it points at.
#pragma once

#include "tests/translator/Translation.h"

#include "llvm/Support/FormatVariadic.h"

namespace penumbra {

inline Outcome expectMessage(std::string source, const std::string &level,
                             const std::string &message, std::vector<std::string> flags = {}) {
  SCOPED_TRACE(source);
  const llvm::StringRef before =
      llvm::StringRef(source).take_until([](char c) { return c == '$'; });
  const llvm::StringRef line = before.substr(before.rfind('\n') + 1);
  const std::string place =
      llvm::formatv(":{0}:{1}: {2}: ", before.count('\n') + 1,
                    line.size() + 1 + line.count('@') * (sizeof "#pragma xmp " - 2), level);
  source.erase(before.size(), 1);
  Outcome outcome = translateSource(source, std::move(flags));
  const llvm::StringRef first = llvm::StringRef(outcome.messages).split('\n').first;
  EXPECT_TRUE(first.contains(place) && first.contains(message))
      << "expected" << place << "... " << message << "\nbut got\n"
      << outcome.messages;
  EXPECT_EQ(outcome.translation.has_value(), level != "error");
  return outcome;
}

inline void expectError(const std::string &source, const std::string &message) {
  expectMessage(source, "error", message);
}

inline void expectErrorInMain(const std::string &statements, const std::string &message) {
  expectError(inMain(statements), message);
}

inline void expectWarning(const std::string &statements, const std::string &message,
                          const std::string &cure) {
  const Outcome outcome = expectMessage(inMain(statements), "warning", message);
  EXPECT_TRUE(llvm::StringRef(outcome.said()).contains(cure)) << outcome.messages;
}

inline void expectSilence(const std::string &source, std::vector<std::string> flags = {}) {
  const Outcome outcome = translateSource(source, std::move(flags));
  EXPECT_TRUE(outcome.translation) << source;
  EXPECT_EQ(outcome.messages, "") << source;
}

inline const std::string overT = "@loop on t[i]\nfor (int i = 2; i < 14; i++) ";
inline const std::string overS =
    "@loop on s[j][i]\nfor (int j = 1; j < 15; j++) for (int i = 1; i < 15; i++) ";

} // namespace penumbra
