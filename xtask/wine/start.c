/* The symbols that Rust's MSVC library expects of a C runtime. For tests under Wine only. */

extern int main(int argc, char **argv);
extern void ExitProcess(unsigned status);

/* Rust asks Windows for its arguments, so none are passed. */
void mainCRTStartup(void) {
    ExitProcess(main(0, 0));
}

/* MinGW's maths library reports range errors here. */
void __mingw_raise_matherr(void) {}

/* MinGW's printf frees its locks at exit, which ExitProcess makes needless. */
int atexit(void (*handler)(void)) {
    return 0;
}

int _fltused;
void *type_info_table __asm__("\"??_7type_info@@6B@\"");
__asm__(".text\n"
        ".globl __chkstk\n"
        "__chkstk: jmp ___chkstk_ms");

/* Thread-local storage: the linker sorts sections by name, so these bracket the data and the callbacks. */
unsigned _tls_index;
__attribute__((section(".tls"))) char data_begin;
__attribute__((section(".tls$ZZZ"))) char data_end;
__attribute__((section(".CRT$XLA"))) void *const callbacks_begin = 0;
__attribute__((section(".CRT$XLZ"))) void *const callbacks_end = 0;

const struct {
    const void *begin, *end, *index, *callbacks;
    unsigned zero_fill, flags;
} _tls_used = {&data_begin, &data_end, &_tls_index, &callbacks_begin + 1, 0, 0};
