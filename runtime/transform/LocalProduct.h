// The product of two dense matrices in this node's memory.
#pragma once

#include "runtime/mapping/Index.h"

namespace penumbra::runtime {

/// x[rows][columns] += a[rows][depth] * b[depth][columns], all row-major and without gaps.
struct LocalProduct {
  Index rows, columns, depth;
  void *x;
  const void *a, *b;
};

/// A BLAS multiplies float, double and their complex types. It is loaded on the first call that
/// needs it, so that other programs start without its threads and memory.
void accumulate(const LocalProduct &product, xmprt_type type);

} // namespace penumbra::runtime
