/* The entry point of a program, which the NDK would supply. Android's linker has already run the constructors. */

int main(int, char **, char **);
void __libc_init(void *arguments, void (*unused)(void), int (*main)(int, char **, char **), const void *structors);

__attribute__((used)) static void start_main(void *arguments) {
  /* bionic's structors_array_t. With no fini array, it registers nothing to run at exit. */
  static const void *const no_structors[8];
  __libc_init(arguments, 0, main, no_structors);
}

__asm__(".text\n.globl _start\n.type _start,%function\n_start:\n"
#if defined(__aarch64__)
        "mov x29, #0\nmov x30, #0\nmov x0, sp\nb start_main"
#elif defined(__arm__)
        "mov r0, sp\nb start_main"
#else
        "xorl %ebp, %ebp\nmovq %rsp, %rdi\nandq $-16, %rsp\ncall start_main"
#endif
);
