/* Stand-in ranks for an observer to watch: `crowd RANKS SOCKETS` starts that many,
 * which hold that many loopback sockets between them, and use some all the time. They
 * end when their stdin does. */
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int be_rank(long pairs)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    int near = -1;
    int far = -1;
    if (bind(listener, (struct sockaddr *)&address, size) < 0 ||
        listen(listener, 1) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) < 0)
        return 1;
    for (long i = 0; i < pairs; i++) {
        near = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(near, (struct sockaddr *)&address, size) < 0 ||
            (far = accept(listener, NULL, NULL)) < 0)
            return 1;
    }
    for (char byte = 0; poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1000) == 0;)
        if (write(near, &byte, 1) != 1 || read(far, &byte, 1) != 1)
            return 1;
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const long ranks = strtol(argv[1], NULL, 10);
    const long sockets = strtol(argv[2], NULL, 10);
    if (ranks < 1)
        return 2;
    if (getenv("PMI_RANK"))
        return be_rank((sockets + 2 * ranks - 1) / (2 * ranks));
    for (long rank = 0; rank < ranks; rank++) {
        char number[24];
        snprintf(number, sizeof number, "%ld", rank);
        if (fork() == 0)
            _exit(setenv("PMI_RANK", number, 1) || execv(argv[0], argv));
    }
    int failed = 0;
    for (int status; wait(&status) > 0;)
        failed |= status != 0;
    return failed;
}
