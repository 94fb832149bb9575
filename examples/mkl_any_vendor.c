/* MKL 2026 uses its AVX-512 kernels only on Intel's CPUs. With this loaded first, it chooses by the
 * instructions that the CPU has.
 *
 *     cc -shared -fPIC examples/mkl_any_vendor.c -o mkl_any_vendor.so
 *     kernel-bench --backend cblas:lib=mkl,env=LD_PRELOAD=./mkl_any_vendor.so
 */
static int is_intel(void) { return 1; }

int (*mkl_serv_get_cpu_true(void))(void) { return is_intel; }
