// Linked into each program of a sanitized build, so that it needs nothing in its environment.
// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers look for these names.
extern "C" {

// The virtual node's library is preloaded, and so comes before the sanitizer's. An error must not
// exit with 1, which is a verdict. Some checks provoke a SIGSEGV and expect to die of it. The leak
// checker of g++ 12 misreads the thread-local storage of loaded libraries, and crashes. ROCm's LLVM
// gives a thread a signal stack of its own, which the sanitizer would try to unmap.
const char* __asan_default_options() {
  return "verify_asan_link_order=0:abort_on_error=1:handle_segv=0:allocator_may_return_null=1:"
         "intercept_tls_get_addr=0:use_sigaltstack=0";
}

const char* __ubsan_default_options() { return "print_stacktrace=1:abort_on_error=1"; }

const char* __lsan_default_options() { return "print_suppressions=0"; }

// ROCm's libraries keep much of what they allocate, and so does the virtual driver beneath them.
const char* __lsan_default_suppressions() {
  return "leak:libamdhip64\nleak:libhsa-runtime64\nleak:libamd_comgr\nleak:libLLVM\n"
         "leak:librocm_smi64\nleak:libgpuqual-vnode\n";
}
}
// NOLINTEND(bugprone-reserved-identifier)
