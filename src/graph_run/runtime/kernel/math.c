// AMD's math library, OCML. A float function is computed in double and rounded, so results are at
// least as accurate as a GPU's, and may differ from them in the last bits.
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

// Applies `form` to float and to double. It receives the type, the full name and the other
// arguments.
#define BOTH(form, name, ...)                                                                      \
    form(float, ocml_##name##_f32, __VA_ARGS__) form(double, ocml_##name##_f64, __VA_ARGS__)

#define UNARY(type, name, value) DEFINE(type, name, (type x), value)
#define BINARY(type, name, value) DEFINE(type, name, (type x, type y), value)
#define TERNARY(type, name, value) DEFINE(type, name, (type x, type y, type z), value)
#define QUATERNARY(type, name, value) DEFINE(type, name, (type x, type y, type z, type w), value)
#define WITH_INTEGER(type, name, value) DEFINE(type, name, (type x, int n), value)
#define TO_INTEGER(type, name, value) DEFINE(int, name, (type x), value)
#define WITH_OUTPUT(type, name, second, value)                                                     \
    DEFINE(type, name, (type x, type * out), *out = (type)(second), value)

#define LIBM_UNARY(name) BOTH(UNARY, name, name(x))
#define LIBM_BINARY(name) BOTH(BINARY, name, name(x, y))

// clang-format off
LIBM_UNARY(acos) LIBM_UNARY(acosh) LIBM_UNARY(asin) LIBM_UNARY(asinh) LIBM_UNARY(atan)
LIBM_UNARY(atanh) LIBM_UNARY(cos) LIBM_UNARY(cosh) LIBM_UNARY(sin) LIBM_UNARY(sinh)
LIBM_UNARY(tan) LIBM_UNARY(tanh) LIBM_UNARY(exp) LIBM_UNARY(exp2) LIBM_UNARY(exp10)
LIBM_UNARY(expm1) LIBM_UNARY(cbrt) LIBM_UNARY(log) LIBM_UNARY(log2) LIBM_UNARY(log10)
LIBM_UNARY(log1p) LIBM_UNARY(logb) LIBM_UNARY(erf) LIBM_UNARY(erfc) LIBM_UNARY(tgamma)
LIBM_UNARY(j0) LIBM_UNARY(j1) LIBM_UNARY(y0) LIBM_UNARY(y1)
LIBM_BINARY(atan2) LIBM_BINARY(fdim) LIBM_BINARY(fmod) LIBM_BINARY(hypot) LIBM_BINARY(pow)
LIBM_BINARY(remainder)

BOTH(UNARY, native_cos, cos(x))
BOTH(UNARY, native_sin, sin(x))
BOTH(UNARY, native_exp, exp(x))
BOTH(UNARY, native_exp2, exp2(x))
BOTH(UNARY, native_exp10, exp10(x))
BOTH(UNARY, native_log, log(x))
BOTH(UNARY, native_log2, log2(x))
BOTH(UNARY, native_log10, log10(x))
BOTH(UNARY, lgamma, lgamma_r(x, &(int){0}))
BOTH(UNARY, rsqrt, 1 / sqrt(x))
BOTH(UNARY, rcbrt, 1 / cbrt(x))
BOTH(UNARY, sinpi, special_sinpi(x))
BOTH(UNARY, cospi, special_cospi(x))
BOTH(UNARY, erfinv, special_erfinv(x))
BOTH(UNARY, erfcinv, special_erfcinv(x))
BOTH(UNARY, erfcx, special_erfcx(x))
BOTH(UNARY, ncdf, erfcl(-x * M_SQRT1_2l) / 2)
BOTH(UNARY, ncdfinv, -M_SQRT2 * special_erfcinv(2.0 * x))
BOTH(UNARY, i0, special_bessel_i(0, x))
BOTH(UNARY, i1, special_bessel_i(1, x))
BOTH(BINARY, rhypot, 1 / hypot(x, y))
BOTH(BINARY, scalb, scalb(x, y))
BOTH(TERNARY, len3, hypot(hypot(x, y), z))
BOTH(TERNARY, rlen3, 1 / hypot(hypot(x, y), z))
BOTH(QUATERNARY, len4, hypot(hypot(x, y), hypot(z, w)))
BOTH(QUATERNARY, rlen4, 1 / hypot(hypot(x, y), hypot(z, w)))
BOTH(WITH_INTEGER, ldexp, ldexp(x, n))
BOTH(WITH_INTEGER, scalbn, ldexp(x, n))
BOTH(WITH_INTEGER, pown, pow(x, n))
BOTH(TO_INTEGER, ilogb, ilogb(x))
BOTH(TO_INTEGER, isfinite, isfinite(x) != 0)
BOTH(TO_INTEGER, isinf, isinf(x) != 0)
BOTH(TO_INTEGER, isnan, isnan(x) != 0)
BOTH(TO_INTEGER, signbit, signbit(x) != 0)
BOTH(WITH_OUTPUT, sincos, cos(x), sin(x))
BOTH(WITH_OUTPUT, sincospi, special_cospi(x), special_sinpi(x))
BOTH(WITH_OUTPUT, modf, trunc(x), modf(x, &(double){0}))

DEFINE(float, ocml_nextafter_f32, (float x, float y), nextafterf(x, y))
DEFINE(double, ocml_nextafter_f64, (double x, double y), nextafter(x, y))
DEFINE(float, ocml_frexp_f32, (float x, int *exponent), frexpf(x, exponent))
DEFINE(double, ocml_frexp_f64, (double x, int *exponent), frexp(x, exponent))
DEFINE(float, ocml_remquo_f32, (float x, float y, int *quotient), remquof(x, y, quotient))
DEFINE(double, ocml_remquo_f64, (double x, double y, int *quotient), remquo(x, y, quotient))

// GPU instructions. Sine and cosine take their angle in turns, and the logarithm has base 2.
UNARY(float, amdgcn_rsq_f32, 1 / sqrt(x))
UNARY(double, amdgcn_rsq_f64, 1 / sqrt(x))
UNARY(float, amdgcn_sqrt_f32, sqrt(x))
UNARY(double, amdgcn_sqrt_f64, sqrt(x))
UNARY(float, amdgcn_sin_f32, special_sinpi(2.0 * x))
UNARY(float, amdgcn_cos_f32, special_cospi(2.0 * x))
UNARY(float, amdgcn_exp2_f32, exp2(x))
UNARY(float, amdgcn_log_f32, log2(x))
TERNARY(float, amdgcn_fmed3_f32, fmax(fmin(x, y), fmin(fmax(x, y), z)))

// --- Explicit rounding modes. The volatiles keep the operation between the two mode changes.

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

// Rounds to a half-precision value: down (-1), up (1) or towards zero (0). The result is a float.
EXPORT float hiprt_pure_round_to_half(float x, int direction)
// clang-format on
{
    const float largest = 65504;
    if (!isfinite(x) || x == 0)
        return x;
    float step = ldexpf(1, MAX(ilogbf(x), -14) - 10);
    bool is_away_from_zero = direction && (direction > 0) == (x > 0);
    float steps = fabsf(x) / step;
    float magnitude = (is_away_from_zero ? ceilf(steps) : floorf(steps)) * step;
    if (magnitude > largest)
        magnitude = is_away_from_zero ? INFINITY : largest;
    return copysignf(magnitude, x);
}
