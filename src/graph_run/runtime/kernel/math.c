// AMD's mathematics library, OCML. A function of floats is that of doubles, rounded, so results are
// at least as close as a GPU's, and may differ from them in the last places.
#include <fenv.h>
#include <math.h>

#include "graph_run/runtime/core/hip.h"
#include "graph_run/runtime/kernel/special.h"

// NOLINTBEGIN(performance-type-promotion-in-math-fn)

#define DEFINE(result, name, parameters, ...)                                                      \
    EXPORT result hiprt_pure_##name parameters                                                     \
    {                                                                                              \
        return (result)(__VA_ARGS__);                                                              \
    }

// `form` gets the type, the whole name and the rest.
#define BOTH(form, name, ...)                                                                      \
    form(float, ocml_##name##_f32, __VA_ARGS__) form(double, ocml_##name##_f64, __VA_ARGS__)

#define OF_ONE(type, name, value) DEFINE(type, name, (type x), value)
#define OF_TWO(type, name, value) DEFINE(type, name, (type x, type y), value)
#define OF_THREE(type, name, value) DEFINE(type, name, (type x, type y, type z), value)
#define OF_FOUR(type, name, value) DEFINE(type, name, (type x, type y, type z, type w), value)
#define WITH_COUNT(type, name, value) DEFINE(type, name, (type x, int n), value)
#define TO_INTEGER(type, name, value) DEFINE(int, name, (type x), value)
#define WITH_SECOND(type, name, second, value)                                                     \
    DEFINE(type, name, (type x, type * out), *out = (type)(second), value)

#define AS_IN_C(name) BOTH(OF_ONE, name, name(x))
#define AS_IN_C_OF_TWO(name) BOTH(OF_TWO, name, name(x, y))

// clang-format off
AS_IN_C(acos) AS_IN_C(acosh) AS_IN_C(asin) AS_IN_C(asinh) AS_IN_C(atan) AS_IN_C(atanh)
AS_IN_C(cos) AS_IN_C(cosh) AS_IN_C(sin) AS_IN_C(sinh) AS_IN_C(tan) AS_IN_C(tanh)
AS_IN_C(exp) AS_IN_C(exp2) AS_IN_C(exp10) AS_IN_C(expm1) AS_IN_C(cbrt)
AS_IN_C(log) AS_IN_C(log2) AS_IN_C(log10) AS_IN_C(log1p) AS_IN_C(logb)
AS_IN_C(erf) AS_IN_C(erfc) AS_IN_C(tgamma) AS_IN_C(j0) AS_IN_C(j1) AS_IN_C(y0) AS_IN_C(y1)
AS_IN_C_OF_TWO(atan2) AS_IN_C_OF_TWO(fdim) AS_IN_C_OF_TWO(fmod) AS_IN_C_OF_TWO(hypot)
AS_IN_C_OF_TWO(pow) AS_IN_C_OF_TWO(remainder)

BOTH(OF_ONE, native_cos, cos(x))
BOTH(OF_ONE, native_sin, sin(x))
BOTH(OF_ONE, native_exp, exp(x))
BOTH(OF_ONE, native_exp2, exp2(x))
BOTH(OF_ONE, native_exp10, exp10(x))
BOTH(OF_ONE, native_log, log(x))
BOTH(OF_ONE, native_log2, log2(x))
BOTH(OF_ONE, native_log10, log10(x))
BOTH(OF_ONE, lgamma, lgamma_r(x, &(int){0}))
BOTH(OF_ONE, rsqrt, 1 / sqrt(x))
BOTH(OF_ONE, rcbrt, 1 / cbrt(x))
BOTH(OF_ONE, sinpi, special_sinpi(x))
BOTH(OF_ONE, cospi, special_cospi(x))
BOTH(OF_ONE, erfinv, special_erfinv(x))
BOTH(OF_ONE, erfcinv, special_erfcinv(x))
BOTH(OF_ONE, erfcx, special_erfcx(x))
BOTH(OF_ONE, ncdf, erfcl(-x * M_SQRT1_2l) / 2)
BOTH(OF_ONE, ncdfinv, -M_SQRT2 * special_erfcinv(2.0 * x))
BOTH(OF_ONE, i0, special_bessel_i(0, x))
BOTH(OF_ONE, i1, special_bessel_i(1, x))
BOTH(OF_TWO, rhypot, 1 / hypot(x, y))
BOTH(OF_TWO, scalb, scalb(x, y))
BOTH(OF_THREE, len3, hypot(hypot(x, y), z))
BOTH(OF_THREE, rlen3, 1 / hypot(hypot(x, y), z))
BOTH(OF_FOUR, len4, hypot(hypot(x, y), hypot(z, w)))
BOTH(OF_FOUR, rlen4, 1 / hypot(hypot(x, y), hypot(z, w)))
BOTH(WITH_COUNT, ldexp, ldexp(x, n))
BOTH(WITH_COUNT, scalbn, ldexp(x, n))
BOTH(WITH_COUNT, pown, pow(x, n))
BOTH(TO_INTEGER, ilogb, ilogb(x))
BOTH(TO_INTEGER, isfinite, isfinite(x) != 0)
BOTH(TO_INTEGER, isinf, isinf(x) != 0)
BOTH(TO_INTEGER, isnan, isnan(x) != 0)
BOTH(TO_INTEGER, signbit, signbit(x) != 0)
BOTH(WITH_SECOND, sincos, cos(x), sin(x))
BOTH(WITH_SECOND, sincospi, special_cospi(x), special_sinpi(x))
BOTH(WITH_SECOND, modf, trunc(x), modf(x, &(double){0}))

DEFINE(float, ocml_nextafter_f32, (float x, float y), nextafterf(x, y))
DEFINE(double, ocml_nextafter_f64, (double x, double y), nextafter(x, y))
DEFINE(float, ocml_frexp_f32, (float x, int *exponent), frexpf(x, exponent))
DEFINE(double, ocml_frexp_f64, (double x, int *exponent), frexp(x, exponent))
DEFINE(float, ocml_remquo_f32, (float x, float y, int *quotient), remquof(x, y, quotient))
DEFINE(double, ocml_remquo_f64, (double x, double y, int *quotient), remquo(x, y, quotient))

// The GPU's own instructions. Its sine and cosine take whole turns, and its logarithm has base 2.
OF_ONE(float, amdgcn_rsq_f32, 1 / sqrt(x))
OF_ONE(double, amdgcn_rsq_f64, 1 / sqrt(x))
OF_ONE(float, amdgcn_sqrt_f32, sqrt(x))
OF_ONE(double, amdgcn_sqrt_f64, sqrt(x))
OF_ONE(float, amdgcn_sin_f32, special_sinpi(2.0 * x))
OF_ONE(float, amdgcn_cos_f32, special_cospi(2.0 * x))
OF_ONE(float, amdgcn_exp2_f32, exp2(x))
OF_ONE(float, amdgcn_log_f32, log2(x))
OF_THREE(float, amdgcn_fmed3_f32, fmax(fmin(x, y), fmin(fmax(x, y), z)))

// --- Chosen rounding. The volatiles keep the operation between the two changes of mode.

#define ROUNDED(type, name, mode, value)                                                           \
    EXPORT type hiprt_pure_##name(type first, type second, type third)                             \
    {                                                                                              \
        volatile type x = first, y = second, z = third;                                            \
        fesetround(mode);                                                                          \
        volatile type result = (type)(value);                                                      \
        fesetround(FE_TONEAREST);                                                                  \
        (void)y, (void)z;                                                                          \
        return result;                                                                             \
    }

#define IN_EACH_MODE(name, value)                                                                  \
    BOTH(ROUNDED, name##_rte, FE_TONEAREST, value)                                                 \
    BOTH(ROUNDED, name##_rtn, FE_DOWNWARD, value)                                                  \
    BOTH(ROUNDED, name##_rtp, FE_UPWARD, value)                                                    \
    BOTH(ROUNDED, name##_rtz, FE_TOWARDZERO, value)

IN_EACH_MODE(add, x + y)
IN_EACH_MODE(sub, x - y)
IN_EACH_MODE(mul, (x) * (y))
IN_EACH_MODE(div, x / y)
IN_EACH_MODE(sqrt, sqrt(x))
IN_EACH_MODE(fma, _Generic(first, float: fmaf, double: fma)(x, y, z))

// NOLINTEND(performance-type-promotion-in-math-fn)

// The nearest half that is below (-1), above (1) or towards zero (0), as a float.
EXPORT float hiprt_pure_round_to_half(float x, int direction)
// clang-format on
{
    const float largest = 65504;
    if (!isfinite(x) || x == 0)
        return x;
    float step = ldexpf(1, MAX(ilogbf(x), -14) - 10);
    bool is_away = direction && (direction > 0) == (x > 0);
    float size = (is_away ? ceilf(fabsf(x) / step) : floorf(fabsf(x) / step)) * step;
    return copysignf(size <= largest ? size : is_away ? INFINITY : largest, x);
}
