// These are computed in long double, whose extra bits absorb intermediate rounding errors.
#include "graph_run/runtime/kernel/special.h"

#include <math.h>

// The sine of (x + quarters / 2) half turns, exact where it is 0 or 1.
static double sine_of_half_turns(double x, int quarters)
{
    if (!isfinite(x))
        return NAN;
    int count;
    long double rest = remquol(x, 0.5L, &count) * M_PIl;
    int quadrant = (count + quarters) & 3;
    long double value = quadrant & 1 ? cosl(rest) : sinl(rest);
    if (value == 0)
        return quarters ? 0 : copysign(0, x);
    return (double)(quadrant & 2 ? -value : value);
}

double special_sinpi(double x)
{
    return sine_of_half_turns(x, 0);
}

double special_cospi(double x)
{
    return sine_of_half_turns(x, 1);
}

// The inverse of erfc for small y, by Newton's method on its logarithm. That is concave, so the
// iteration converges from any start.
static long double inverse_of_tail(long double y)
{
    long double x = sqrtl(-logl(y));
    for (int i = 0; i < 10; i++) {
        long double tail = erfcl(x);
        x += logl(tail / y) * tail / (M_2_SQRTPIl * expl(-x * x));
    }
    return x;
}

double special_erfinv(double y)
{
    if (!(fabs(y) <= 0.5))
        return copysign(special_erfcinv(1 - fabs(y)), y);
    long double x = y / M_2_SQRTPIl;
    for (int i = 0; i < 6; i++)
        x -= (erfl(x) - y) / (M_2_SQRTPIl * expl(-x * x));
    return copysign((double)x, y);
}

double special_erfcinv(double y)
{
    if (y == 0)
        return INFINITY;
    if (y == 2)
        return -INFINITY;
    if (!(y > 0 && y < 2))
        return NAN;
    if (y >= 0.5 && y <= 1.5)
        return special_erfinv(1 - y);
    if (y < 1)
        return (double)inverse_of_tail(y);
    return (double)-inverse_of_tail(2 - y);
}

double special_erfcx(double x)
{
    if (!(x > 20))
        return (double)(expl((long double)x * x) * erfcl(x));
    long double sum = 1, term = 1;
    for (int k = 1; k < 12; k++) {
        term *= -(2 * k - 1) / (2.0L * x * x);
        sum += term;
    }
    return (double)(sum * M_2_SQRTPIl / 2 / x);
}

double special_bessel_i(int order, double x)
{
    if (!(fabs(x) < 720)) // it overflows
        return (order ? x : fabs(x)) * INFINITY;
    long double term = order ? x / 2.0L : 1, sum = term;
    for (int k = 1; fabsl(term) > fabsl(sum) * 0x1p-64L; k++) {
        term *= x / 2.0L * (x / 2.0L) / k / (k + order);
        sum += term;
    }
    return (double)sum;
}
