// The C expressions inside a directive.
#pragma once

#include "frontend/Directive.h"

namespace penumbra {

struct OperandSpan {
  enum class Kind {
    Value,
    Name,        // `a` or `v.m`, where the directive means the object and not its value
    MemberOfTag, // `tag.m`
  };
  frontend::Span span;
  Kind kind = Kind::Value;
};

frontend::Span spanOf(const frontend::ArrayName &name);

/// Each span once, although a combined directive applies it to several names.
std::vector<OperandSpan> operandsOf(const frontend::Directive &directive);

} // namespace penumbra
