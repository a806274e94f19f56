#pragma once

struct Large { long values[400]; };
struct Reals { double low, high; };
struct Words { long low, high; };

extern "C" {
int cublasGetVersion_v2();
double cublasSum(int count, ...);
Large cudnnReverse(float scale, Large given);
Reals cudnnReals(double value);
Words cudnnWords(long value);
void cudnnThrow();
__attribute__((weak)) void cublasAbsent();
}
