#include "runtime/copy/ElementTypes.h"
#include "runtime/copy/Kernels.h"

#include <cstring>
#include <type_traits>

namespace penumbra::runtime {
namespace {

template <class T>
T load(const char *address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void store(char *address, T value) {
  std::memcpy(address, &value, sizeof value);
}

template <class T>
void addRow(char *__restrict target, const char *__restrict source, Sweep columns) {
  for (Index column = 0; column < columns.count; ++column) {
    char *to = target + column * columns.targetStride;
    store(to, static_cast<T>(load<T>(to) + load<T>(source + column * columns.sourceStride)));
  }
}

template <class T>
void addRows(char *target, const char *source, const Tile &tile) {
  constexpr Index size = sizeof(T);
  const Sweep rows = tile.rows, columns = tile.columns;
  const bool dense = columns.targetStride == size && columns.sourceStride == size;
  for (Index row = 0; row < rows.count; ++row) {
    char *to = target + row * rows.targetStride;
    const char *from = source + row * rows.sourceStride;
    if (dense) // constant strides let the loop vectorise
      addRow<T>(to, from, {columns.count, size, size});
    else
      addRow<T>(to, from, columns);
  }
}

/// C's conversion on assignment, which C++ lacks for complex numbers.
template <class To, class From>
To converted(From value) {
  if constexpr (std::is_same_v<To, bool>)
    return value != From{};
  else if constexpr (isComplex<To> && isComplex<From>)
    return To(value);
  else if constexpr (isComplex<To>)
    return To(static_cast<typename To::value_type>(value));
  else if constexpr (isComplex<From>)
    return static_cast<To>(value.real());
  else
    return static_cast<To>(value);
}

/// Built for size, since there is one for each pair of types.
template <class To, class From>
[[gnu::cold]] void convertRows(char *target, const char *source, const Tile &tile) {
  const Sweep rows = tile.rows, columns = tile.columns;
  for (Index row = 0; row < rows.count; ++row)
    for (Index column = 0; column < columns.count; ++column)
      store(target + row * rows.targetStride + column * columns.targetStride,
            converted<To>(
                load<From>(source + row * rows.sourceStride + column * columns.sourceStride)));
}

} // namespace

Kernel addKernel(xmprt_type type) {
  return visitArithmetic(type,
                         [](auto tag) -> Kernel { return addRows<typename decltype(tag)::Type>; });
}

Kernel convertKernel(xmprt_type from, xmprt_type to) {
  return visitArithmetic(from, [to](auto fromTag) {
    using From = typename decltype(fromTag)::Type;
    return visitArithmetic(
        to, [](auto toTag) -> Kernel { return convertRows<typename decltype(toTag)::Type, From>; });
  });
}

} // namespace penumbra::runtime
