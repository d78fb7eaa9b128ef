// The prelude: the built-in functions that libclc lacks, or has wrong, for NVIDIA's GPUs. Its files
// are compiled as one, this first, and linked ahead of libclc. So the user's source is left as it
// is, and so are its line numbers.
#define BUILT_IN __attribute__((overloadable, always_inline))
#define HELPER static inline __attribute__((overloadable, always_inline))

#define FOR_EACH_SCALAR(define) \
  define(char) define(uchar) define(short) define(ushort) define(int) define(uint) define(long) \
  define(ulong) define(float) define(double)
