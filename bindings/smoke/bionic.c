/* What glibc lacks of bionic, so that this machine can load the libraries that are built for Android. */
#include <errno.h>
#include <stdlib.h>

int *__errno(void) { return &errno; }

int __xpg_strerror_r(int, char *, size_t);

int strerror_b(int number, char *text, size_t size) { return __xpg_strerror_r(number, text, size); }

char *realpatb(const char *path, char *resolved) { return realpath(path, resolved); }

void __libc_init(long *stack, void *unused, int (*main)(int, char **), void *structors) {
  exit(main(stack[0], (char **)(stack + 1)));
}
