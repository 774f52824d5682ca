// From a type tag of the C interface to the C++ type with the same representation.
#pragma once

#include "xmprt/descriptors.h"

#include <complex>
#include <cstdint>

namespace penumbra::runtime {

#ifdef __SIZEOF_FLOAT128__
using Float128 = __float128;
#else
using Float128 = long double; // which has 128 bits on the targets that lack the other
#endif

template <class T>
struct TypeTag {
  using Type = T;
};

template <class T>
inline constexpr bool isComplex = false;
template <class T>
inline constexpr bool isComplex<std::complex<T>> = true;

/// Returns `visit(TypeTag<T>{})`. The type must not be XMPRT_OPAQUE.
template <class Visit>
auto visitArithmetic(xmprt_type type, Visit &&visit) {
  // clang-format off
  switch (type) {
  case XMPRT_BOOL:                return visit(TypeTag<bool>{});
  case XMPRT_INT8:                return visit(TypeTag<std::int8_t>{});
  case XMPRT_INT16:               return visit(TypeTag<std::int16_t>{});
  case XMPRT_INT32:               return visit(TypeTag<std::int32_t>{});
  case XMPRT_INT64:               return visit(TypeTag<std::int64_t>{});
  case XMPRT_INT128:              return visit(TypeTag<__int128_t>{});
  case XMPRT_UINT8:               return visit(TypeTag<std::uint8_t>{});
  case XMPRT_UINT16:              return visit(TypeTag<std::uint16_t>{});
  case XMPRT_UINT32:              return visit(TypeTag<std::uint32_t>{});
  case XMPRT_UINT64:              return visit(TypeTag<std::uint64_t>{});
  case XMPRT_UINT128:             return visit(TypeTag<__uint128_t>{});
  case XMPRT_FLOAT:               return visit(TypeTag<float>{});
  case XMPRT_DOUBLE:              return visit(TypeTag<double>{});
  case XMPRT_LONG_DOUBLE:         return visit(TypeTag<long double>{});
  case XMPRT_FLOAT128:            return visit(TypeTag<Float128>{});
  case XMPRT_FLOAT_COMPLEX:       return visit(TypeTag<std::complex<float>>{});
  case XMPRT_DOUBLE_COMPLEX:      return visit(TypeTag<std::complex<double>>{});
  case XMPRT_LONG_DOUBLE_COMPLEX: return visit(TypeTag<std::complex<long double>>{});
  case XMPRT_OPAQUE:              break;
  }
  // clang-format on
  __builtin_trap();
}

inline xmprt_index sizeOf(xmprt_type type) {
  return visitArithmetic(
      type, [](auto tag) -> xmprt_index { return sizeof(typename decltype(tag)::Type); });
}

} // namespace penumbra::runtime
