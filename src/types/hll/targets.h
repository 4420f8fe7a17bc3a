#pragma once

// Include this before any Highway header. The kernels keep vectors in structures, which scalable
// vectors do not allow; Arm CPUs use NEON instead. SSSE3 alone is too rare to be worth its code.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
