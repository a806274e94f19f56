// Calls the stand-in for cuBLAS and cuDNN, as a program or as a library.
#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>

#include "library.h"

#define FIVE(n) n##1l, n##2.5, n##3l, n##4.25, n##5l, n##6.5, n##7l, n##8.5, n##9l, n##0.75

extern "C" void run() {
    for (int round = 0; round < 3; round++) {
        Large large;
        for (int at = 0; at < 400; at++) large.values[at] = at * at + round;
        large = cudnnReverse(2, large);
        printf("%d %ld %ld ", errno, large.values[0], large.values[399]);
        printf("%d %f ", cublasGetVersion_v2(), cublasSum(40, FIVE(1), FIVE(2), FIVE(3), FIVE(4)));
        printf("%f %ld ", cudnnReals(1.5).high, cudnnWords(round).high);
        try {
            cudnnThrow();
        } catch (const std::exception &error) {
            printf("%s in round %d\n", error.what(), round);
        }
    }
    printf("%d %d\n", cublasAbsent != nullptr, dlsym(RTLD_DEFAULT, "cublasCreate_v2") != nullptr);
}

int main() { run(); }
