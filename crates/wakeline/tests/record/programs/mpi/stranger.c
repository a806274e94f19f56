/* As a library, an MPI of no known kind. As a program, one that looks for MPI before it uses it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef LIBRARY
int PMPI_Get_library_version(char *text, int *length) { return *length = strlen(strcpy(text, "Odd MPI 1")), 0; }
int PMPI_Init(void) { return 0; }
int MPI_Init(void) { return PMPI_Init(); }
int MPI_Send(long a, long b, long c, long d, long e, long f) { return a + b + c + d + e + f; }
#else
extern int MPI_Init(void) __attribute__((weak));

int main(int count, char **words) {
    printf("%d %d", MPI_Init != NULL, dlsym(RTLD_DEFAULT, "MPI_Init") != NULL);
    void *library = dlopen(words[1], RTLD_NOW);
    int (*init)(void) = dlsym(library, "MPI_Init");
    int (*send)(long, long, long, long, long, long) = dlsym(library, "MPI_Send");
    int started = init();
    printf(" %d %d %d\n", started, send(1, 2, 3, 4, 5, 6), dlsym(RTLD_DEFAULT, "MPI_Send") != NULL);
}
#endif
