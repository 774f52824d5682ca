// Moves of whole cache lines that plain stores cannot express. On processors other than x86-64 they
// are an ordinary copy and an ordinary prefetch.
#pragma once

#include "runtime/mapping/Index.h"

#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace penumbra::runtime {

/// Copies to main memory without fetching the target's lines, ahead of any later store. Both
/// addresses and `bytes` are multiples of 64.
inline void streamLines(std::byte *target, const std::byte *source, Index bytes) {
#ifdef __x86_64__
  for (Index done = 0; done < bytes; done += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i *>(target + done),
                     _mm_load_si128(reinterpret_cast<const __m128i *>(source + done)));
  _mm_sfence();
#else
  std::memcpy(target, source, bytes);
#endif
}

/// Asks for sole ownership of the lines.
inline void prefetchForWriting(const std::byte *first, Index bytes) {
  for (Index done = 0; done < bytes; done += 64)
#ifdef __x86_64__
    // The builtin would prefetch for reading, unless built for a particular processor.
    __asm__ volatile("prefetchw %0" : : "m"(first[done]));
#else
    __builtin_prefetch(first + done, /*rw=*/1);
#endif
}

} // namespace penumbra::runtime
