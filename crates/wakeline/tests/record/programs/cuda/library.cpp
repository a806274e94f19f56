// Stands in for cuBLAS and for cuDNN, with functions that are hard to pass arguments to.
#include <cerrno>
#include <cstdarg>
#include <stdexcept>

#include "library.h"

int cublasGetVersion_v2() { return VERSION; }

double cublasSum(int count, ...) {
    va_list list;
    va_start(list, count);
    double sum = 0;
    for (int at = 1; at <= count; at++) sum += at * (at % 2 ? va_arg(list, long) : va_arg(list, double));
    va_end(list);
    return sum;
}

Large cudnnReverse(float scale, Large given) {
    Large result;
    for (int at = 0; at < 400; at++) result.values[at] = scale * given.values[399 - at];
    // Through the table of imports, as one part of the library would call another.
    errno = cudnnWords(1).high;
    return result;
}

Reals cudnnReals(double value) { return {value, -value}; }
Words cudnnWords(long value) { return {value, value + 1}; }
void cudnnThrow() { throw std::runtime_error("thrown"); }
