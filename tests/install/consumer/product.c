/* Multiplies numbers that are larger than the budget, and compares the product with GMP's. */

#include <stdio.h>
#include <teralimb/teralimb.h>

int main(void) {
  const char* const scratch[] = {".", NULL};
  gmp_randstate_t random;
  mpz_t a, b, product;
  gmp_randinit_default(random);
  mpz_inits(a, b, product, NULL);
  mpz_urandomb(a, random, 24 << 20);
  mpz_urandomb(b, random, 24 << 20);

  if (teralimb_configure(2 << 20, 0, scratch, TERALIMB_BACKEND_CPU, 0) != TERALIMB_OK ||
      teralimb_mpz_mul(product, a, b) != TERALIMB_OK) {
    puts(teralimb_last_error());
    return 1;
  }
  mpz_mul(a, a, b);
  if (mpz_cmp(a, product) == 0) return 0;
  puts("the product is wrong");
  return 1;
}
