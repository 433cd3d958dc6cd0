#pragma once

// The instruction sets that Highway need not compile for: those that add nothing to AVX2 or
// AVX-512 for this arithmetic, and those whose vectors cannot be held in arrays.
#define HWY_DISABLED_TARGETS                                                                       \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | \
   HWY_RVV)
