/* What only Clang's code reports: offload, static loops, masked blocks and untied tasks. */
#include <stdio.h>

static double numbers[1000];

int main(void) {
    for (int round = 0; round < 3; round++) {
#pragma omp target map(tofrom : numbers)
        for (int i = 0; i < 1000; i++) numbers[i] += i;
    }
    double sum = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static) reduction(+ : sum)
        for (int i = 0; i < 1000; i++) sum += numbers[i];
#pragma omp sections
        {
#pragma omp section
            sum += 1;
        }
#pragma omp masked
        for (int i = 0; i < 5; i++) {
#pragma omp task untied
            {
#pragma omp taskyield
                numbers[i] = 0;
            }
        }
#pragma omp single
        printf("%.0f\n", sum);
    }
}
