// Three compute regions in a data region.
#include <stdio.h>

int main(void) {
    int numbers[1000] = {0};
#pragma acc data copy(numbers)
    for (int round = 0; round < 3; round++) {
#pragma acc parallel loop
        for (int at = 0; at < 1000; at++) numbers[at] += at;
    }
    printf("%d\n", numbers[999]);
}
