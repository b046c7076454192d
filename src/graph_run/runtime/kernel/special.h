// Special functions that AMD's math library has and the C library lacks.
#pragma once

double special_sinpi(double x);
double special_cospi(double x);
double special_erfinv(double y);
double special_erfcinv(double y);
double special_erfcx(double x);

// The modified Bessel function of the first kind, of order 0 or 1.
double special_bessel_i(int order, double x);
