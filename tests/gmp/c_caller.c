#include <teralimb/teralimb.h>

/* The C header as a C99 compiler sees it: sqrt(x * x) / divisor, within 64 MiB on the CPU. */
teralimb_status root_of_square_over(mpz_ptr x, mpz_srcptr divisor) {
  const char* const no_scratch[] = {NULL};
  teralimb_status status = teralimb_configure(64 << 20, 0, no_scratch, TERALIMB_BACKEND_CPU, 2);
  if (status == TERALIMB_OK) status = teralimb_mpz_mul(x, x, x);
  if (status == TERALIMB_OK) status = teralimb_mpz_sqrtrem(x, NULL, x);
  if (status == TERALIMB_OK) status = teralimb_mpz_tdiv_qr(x, NULL, x, divisor);
  return status;
}
