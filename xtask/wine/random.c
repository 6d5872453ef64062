/* Rust's library imports ProcessPrng, which Wine 8 lacks. This forwards it to RtlGenRandom. */

extern char SystemFunction036(void *buffer, unsigned length);

int ProcessPrng(void *buffer, unsigned long long length) {
    return SystemFunction036(buffer, (unsigned)length);
}
