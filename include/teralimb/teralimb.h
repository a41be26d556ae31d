#ifndef TERALIMB_TERALIMB_H
#define TERALIMB_TERALIMB_H

/* The C interface, for C99 and later. Any thread may call any function; large calls take turns. */

#include <gmp.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */
typedef enum teralimb_status {
  TERALIMB_OK = 0,
  TERALIMB_INVALID_ARGUMENT = 1, /* also a result that is too big for an mpz_t */
  TERALIMB_NO_MEMORY = 2,        /* a RAM or GPU budget is too small, or an allocation failed */
  TERALIMB_NO_SPACE = 3,         /* a disk is too full */
  TERALIMB_IO_ERROR = 4,         /* a scratch file could not be made, read or written */
  TERALIMB_GPU_ERROR = 5,        /* no usable GPU, or a CUDA call failed */
  TERALIMB_WRONG_RESULT = 6,     /* a result failed its check twice */
  TERALIMB_OTHER_ERROR = 7
} teralimb_status;

typedef enum teralimb_backend {
  TERALIMB_BACKEND_AUTO = 0,
  TERALIMB_BACKEND_CUDA = 1,
  TERALIMB_BACKEND_CPU = 2
} teralimb_backend;
/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* Why this thread's latest failed call failed, or "". Its next failure overwrites the text. */
const char* teralimb_last_error(void);

/* Sets the budgets of all later calls through this header, and gives back the working memory of
   earlier ones. 0 stands for a default. `scratch` lists folders and ends with NULL; an empty list
   forbids scratch files, and NULL stands for the system's temporary folder. */
teralimb_status teralimb_configure(uint64_t memory_bytes, uint64_t gpu_memory_bytes,
                                   const char* const* scratch, teralimb_backend backend,
                                   unsigned threads);

/* As GMP's functions of these names. An output may be an input too, and one of two outputs may be
   NULL. A call that fails changes nothing. */

teralimb_status teralimb_mpz_mul(mpz_ptr product, mpz_srcptr a, mpz_srcptr b);
teralimb_status teralimb_mpz_tdiv_qr(mpz_ptr quotient, mpz_ptr remainder, mpz_srcptr a,
                                     mpz_srcptr b);
teralimb_status teralimb_mpz_sqrtrem(mpz_ptr root, mpz_ptr remainder, mpz_srcptr a);

/* On limbs, low limb first. Outputs are filled to their full length. They may overlap the inputs
   but not each other, and one of two may be NULL. A call that fails may leave any value in an
   output, unless that overlaps an input: inputs stay as they were. */

/* The product has a_limbs + b_limbs limbs. */
teralimb_status teralimb_mul(uint64_t* product, const uint64_t* a, uint64_t a_limbs,
                             const uint64_t* b, uint64_t b_limbs);
/* The top limb of b is not zero, and a_limbs >= b_limbs. The quotient has a_limbs - b_limbs + 1
   limbs and the remainder b_limbs. */
teralimb_status teralimb_tdiv_qr(uint64_t* quotient, uint64_t* remainder, const uint64_t* a,
                                 uint64_t a_limbs, const uint64_t* b, uint64_t b_limbs);
/* The root has (a_limbs + 1) / 2 limbs and the remainder a_limbs / 2 + 1. */
teralimb_status teralimb_sqrtrem(uint64_t* root, uint64_t* remainder, const uint64_t* a,
                                 uint64_t a_limbs);

#ifdef __cplusplus
}
#endif

#endif
