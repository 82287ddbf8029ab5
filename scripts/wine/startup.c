// The part of Microsoft's C runtime that is linked into each program, as far as Rust's standard
// library and NVIDIA's import libraries need it.

#include <stdlib.h>
#include <windows.h>

#define IN_SECTION(name) __attribute__((section(name)))

// The linker sorts these sections by name, so each pair brackets what other objects put between.
typedef void (*Initializer)(void);
IN_SECTION(".CRT$XCA") const Initializer first_initializer[1] = {NULL};
IN_SECTION(".CRT$XCZ") const Initializer last_initializer[1] = {NULL};
IN_SECTION(".CRT$XLA") const PIMAGE_TLS_CALLBACK first_callback[1] = {NULL};
IN_SECTION(".CRT$XLZ") const PIMAGE_TLS_CALLBACK last_callback[1] = {NULL};
IN_SECTION(".tls") char first_thread_byte = 0;
IN_SECTION(".tls$ZZZ") char last_thread_byte = 0;

ULONG _tls_index;
const IMAGE_TLS_DIRECTORY _tls_used = {
    .StartAddressOfRawData = (ULONG_PTR)&first_thread_byte,
    .EndAddressOfRawData = (ULONG_PTR)&last_thread_byte,
    .AddressOfIndex = (ULONG_PTR)&_tls_index,
    .AddressOfCallBacks = (ULONG_PTR)(first_callback + 1),
};

// Symbols that Microsoft's compiler and LLVM refer to. The checks among them do nothing here.
int _fltused;
ULONG_PTR __security_cookie = 1;
void *type_info_table[1] __asm__("\"??_7type_info@@6B@\"");
void __security_check_cookie(void) {}
int __GSHandlerCheck(void) { return ExceptionContinueSearch; }
__asm__(".text\n"
        ".globl __chkstk\n"
        "__chkstk: jmp ___chkstk_ms\n"
        "dispatch: jmp *%rax\n"
        ".data\n"
        ".globl __guard_dispatch_icall_fptr\n"
        "__guard_dispatch_icall_fptr: .quad dispatch\n"
        ".text");

void _initterm(const Initializer *first, const Initializer *last);
int _crt_atexit(Initializer function);
int atexit(Initializer function) { return _crt_atexit(function); }

// A weak reference, since procedural macros are DLLs and have no `main`.
int main(int count, char **arguments) __attribute__((weak));

void mainCRTStartup(void) {
    _initterm(first_initializer, last_initializer);
    exit(main(0, NULL));
}

BOOL _DllMainCRTStartup(HINSTANCE module, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_ATTACH) {
        _initterm(first_initializer, last_initializer);
    }
    return TRUE;
}
