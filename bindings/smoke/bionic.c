/* What glibc lacks of bionic, so that this machine can load the libraries that are built for Android. */
#include <errno.h>
#include <stdlib.h>

int *__errno(void) { return &errno; }

void __libc_init(long *stack, void *unused, int (*main)(int, char **), void *structors) {
  exit(main(stack[0], (char **)(stack + 1)));
}
