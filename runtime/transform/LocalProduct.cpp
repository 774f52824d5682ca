#include "runtime/transform/LocalProduct.h"

#include "runtime/base/Failure.h"
#include "runtime/base/Host.h"
#include "runtime/copy/ElementTypes.h"

#include <cstdlib>
#include <dlfcn.h>
#include <limits>

namespace penumbra::runtime {
namespace {

void *loadBlas() {
  // Left alone, OpenBLAS would start a thread for every core in every rank.
  if (!std::getenv("OMP_NUM_THREADS"))
    setenv("OPENBLAS_NUM_THREADS", std::to_string(coresOfThisRank()).c_str(), /*replace=*/0);
  void *library = dlopen(PENUMBRA_BLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    fail(nullptr, "xmp_matmul cannot load the BLAS: {}", dlerror());
  return library;
}

void *blasFunction(const char *name) {
  static void *const library = loadBlas();
  void *function = dlsym(library, name);
  if (!function)
    fail(nullptr, "xmp_matmul finds no {} in {}", name, PENUMBRA_BLAS_LIBRARY);
  return function;
}

template <class T>
void accumulateWithBlas(const LocalProduct &product, const char *gemmName) {
  // The Fortran interface, which ends with the lengths of the two strings.
  using Gemm = void (*)(const char *, const char *, const int *, const int *, const int *,
                        const T *, const void *, const int *, const void *, const int *, const T *,
                        void *, const int *, std::size_t, std::size_t);
  const auto gemm = reinterpret_cast<Gemm>(blasFunction(gemmName));
  const int rows = static_cast<int>(product.rows), columns = static_cast<int>(product.columns);
  const int depth = static_cast<int>(product.depth);
  const T one{1};
  // Read by columns, each matrix is its transpose, and the factors swap places.
  gemm("N", "N", &columns, &rows, &depth, &one, product.b, &columns, product.a, &depth, &one,
       product.x, &columns, 1, 1);
}

template <class T>
void accumulateWithLoops(const LocalProduct &product) {
  const auto [rows, columns, depth, xData, aData, bData] = product;
  for (Index i = 0; i < rows; ++i) {
    T *__restrict x = static_cast<T *>(xData) + i * columns;
    for (Index k = 0; k < depth; ++k) {
      const T a = static_cast<const T *>(aData)[i * depth + k];
      const T *__restrict b = static_cast<const T *>(bData) + k * columns;
      for (Index j = 0; j < columns; ++j)
        x[j] = static_cast<T>(x[j] + a * b[j]);
    }
  }
}

} // namespace

void accumulate(const LocalProduct &product, xmprt_type type) {
  if (product.rows == 0 || product.columns == 0)
    return;
  const bool fitsBlas =
      std::max({product.rows, product.columns, product.depth}) <= std::numeric_limits<int>::max();
  if (fitsBlas && type == XMPRT_FLOAT)
    accumulateWithBlas<float>(product, "sgemm_");
  else if (fitsBlas && type == XMPRT_DOUBLE)
    accumulateWithBlas<double>(product, "dgemm_");
  else if (fitsBlas && type == XMPRT_FLOAT_COMPLEX)
    accumulateWithBlas<std::complex<float>>(product, "cgemm_");
  else if (fitsBlas && type == XMPRT_DOUBLE_COMPLEX)
    accumulateWithBlas<std::complex<double>>(product, "zgemm_");
  else
    visitArithmetic(type,
                    [&](auto tag) { accumulateWithLoops<typename decltype(tag)::Type>(product); });
}

} // namespace penumbra::runtime
