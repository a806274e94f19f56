// Makes a known number of direct calls, and moves known bytes through stdio and a socket.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static char bytes[100000];

static void direct(int rounds, size_t len) {
    for (int round = 0; round < rounds; round++) {
        char piece[200];
        int file = open("direct", O_RDWR | O_CREAT, 0600);
        assert(write(file, bytes, 1000) == 1000 && pwrite(file, bytes, 10, 5) == 10);
        assert(pread(file, piece, len, 0) == 100 && lseek(file, 0, SEEK_SET) == 0);
        assert(read(file, piece, len) == 100 && readv(file, &(struct iovec){piece, 7}, 1) == 7);
        assert(fdatasync(file) == 0 && poll(NULL, 0, 0) == 0 && close(file) == 0);
    }
}

int main(int count, char **words) {
    if (count > 1) return direct(strlen(words[1]) - 1, 98 + count), 0;
    FILE *stream = fopen("stream", "w");
    for (int piece = 0; piece < 1000; piece++) fwrite(bytes, 10, 5, stream);
    fputs("a line\n", stream), fwrite(bytes, 1, sizeof bytes, stream), fputs("end\n", stream);
    fclose(stream);
    stream = fopen("stream", "r");
    while (fread(bytes, 1, 333, stream)) {}
    fclose(stream);

    stream = fopen("lines", "w+");
    for (int line = 0; line < 10000; line++) fputs("0123456789\n", stream);
    rewind(stream);
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stream) > 0 && fgets(bytes, 5000, stream);) {}
    fclose(stream);

    // These get the numbers that the streams had.
    int ends[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    assert(send(ends[0], bytes, 77, 0) == 77 && recv(ends[1], bytes, 1000, 0) == 77);
    assert(dup2(open("other", O_WRONLY | O_CREAT, 0600), ends[0]) == ends[0]);
    assert(write(ends[0], bytes, 3) == 3);

    char *volatile nowhere = (char *)8;
    assert(open("absent", O_RDONLY) < 0 && errno == ENOENT);
    assert(open(nowhere, O_RDONLY) < 0 && errno == EFAULT);
    assert(close(999) < 0 && errno == EBADF);
    errno = EDOM;
    assert(fsync(ends[0]) == 0 && nanosleep(&(struct timespec){0, 30000000}, NULL) == 0);
    assert(errno == EDOM);
}
