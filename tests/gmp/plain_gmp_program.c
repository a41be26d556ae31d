/* A program that knows only GMP. It prints a digest of each result of the work that it is named. */

#define _XOPEN_SOURCE 700  // NOLINT(bugprone-reserved-identifier)

#include <dirent.h>
#include <fenv.h>
#include <gmp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
void __gmpn_mulmod_bnm1(mp_ptr, mp_size_t, mp_srcptr, mp_size_t, mp_srcptr, mp_size_t, mp_ptr);
void __gmpn_sqrmod_bnm1(mp_ptr, mp_size_t, mp_srcptr, mp_size_t, mp_ptr);
// NOLINTEND(bugprone-reserved-identifier)

enum { kRoom = 100000 };

static gmp_randstate_t state;
static mpz_t a, b, q, r;
static mp_limb_t out[kRoom], rest[kRoom];

static void draw(long a_limbs, long b_limbs) {
  mpz_rrandomb(a, state, 64 * a_limbs);
  mpz_urandomb(b, state, 64 * b_limbs);
}

static unsigned long digest(mpz_srcptr x) { return mpz_fdiv_ui(x, 18446744073709551557UL); }
static void show(mpz_srcptr x) { printf("%zu %lx\n", mpz_size(x), digest(x)); }

/* All of them, so that a write past a result's end shows. */
static void show_limbs(mp_limb_t* limbs) {
  mpz_t view;
  show(mpz_roinit_n(view, limbs, kRoom));
  memset(limbs, 0x5a, sizeof out);
}

static int count_threads(void) {
  int entries = 0;
  DIR* tasks = opendir("/proc/self/task");
  while (readdir(tasks) != NULL) ++entries;
  closedir(tasks);
  return entries - 2;
}

static void small(void) {
  for (long limbs = 1; limbs < 2000; limbs *= 3) {
    draw(2 * limbs, limbs);
    mpz_mul(q, a, b), show(q);
    mpz_tdiv_qr(q, r, a, b), show(q), show(r);
    mpz_sqrtrem(q, r, a), show(q), show(r);
  }
  printf("%d threads\n", count_threads());
}

/* Every short size and sign, into a fresh, a roomy and an aliased result. */
static void short_products(void) {
  for (long m = 0; m < 70; m += m < 10 || m > 54 ? 1 : 15) {
    for (long n = 0; n < 10; ++n) {
      mpz_t fresh;
      mpz_rrandomb(a, state, m == 0 ? 0 : 64 * m - 40 * (n % 2));
      mpz_rrandomb(b, state, n == 0 ? 0 : 64 * n - 40 * (m % 2));
      if (m >= n && n > 0) {
        printf("%lx\n", mpn_mul(out, mpz_limbs_read(a), m, mpz_limbs_read(b), n));
        mpn_mul_n(out + 100, mpz_limbs_read(a), mpz_limbs_read(b), n);
        mpn_sqr(out + 200, mpz_limbs_read(b), n);
        gmp_printf("%Nx\n", out, (mp_size_t)300);
      }
      if (m % 3 == 0) mpz_neg(a, a);
      if (n % 3 == 1) mpz_neg(b, b);
      mpz_init(fresh), mpz_mul(fresh, a, b), mpz_mul(q, b, a), mpz_mul(r, b, b);
      gmp_printf("%Zx %Zx %Zx\n", fresh, q, r);
      mpz_set(q, a), mpz_mul(q, q, b), mpz_set(r, b), mpz_mul(r, a, r), mpz_mul(b, b, b);
      mpz_clear(fresh), mpz_init_set(fresh, a), mpz_mul(fresh, fresh, b);
      gmp_printf("%Zx %Zx %Zx %Zx %zu\n", fresh, q, r, b, mpz_size(q));
      mpz_clear(fresh);
    }
  }
}

static void products(void) {
  draw(5000, 3000);
  printf("%lx\n", mpn_mul(out, mpz_limbs_read(a), 5000, mpz_limbs_read(b), 2900)), show_limbs(out);
  mpn_mul_n(out, mpz_limbs_read(a), mpz_limbs_read(b), 2800), show_limbs(out);
  mpn_sqr(out, mpz_limbs_read(a), 2700), show_limbs(out);
  mpz_neg(b, b);
  mpz_mul(q, b, a), show(q);
  mpz_mul(a, a, b), show(a);
  mpz_mul(b, b, b), show(b);
  mpz_realloc2(b, 64 * 20000);
  mpz_mul(b, a, b), show(b);
  mpz_set_ui(b, 0);
  mpz_mul(q, a, b), show(q);
}

static void idle(void) {
  const struct timespec moment = {0, 50000000};
  products();
  for (int i = 0; i < 1200 && count_threads() > 1; ++i) nanosleep(&moment, NULL);
  printf("%d threads\n", count_threads());
  products();
}

static void wrapped(void) {
  static mp_limb_t ones[4096], zeros[4096];
  memset(ones, 0xff, sizeof ones);
  draw(4096, 4096);
  for (int i = 0; i < 3; ++i) {
    mp_srcptr x = i == 0 ? mpz_limbs_read(a) : i == 1 ? ones : zeros;
    for (mp_size_t limbs = 4096; limbs <= 8192; limbs += 2048) {
      __gmpn_mulmod_bnm1(out, limbs, x, 4096, mpz_limbs_read(b), 3000, rest), show_limbs(out);
      __gmpn_sqrmod_bnm1(out, limbs, x, 4096, rest), show_limbs(out);
    }
  }
}

static void divisions(void) {
  draw(20000, 9000);
  mpn_copyi(rest, mpz_limbs_read(a), 20000);
  mpn_tdiv_qr(out, rest, 0, rest, 19000, mpz_limbs_read(b), 9000), show_limbs(out),
      show_limbs(rest);
  mpz_neg(a, a);
  mpz_tdiv_qr(q, r, a, b), show(q), show(r);
  mpz_tdiv_q(q, a, b), show(q);
  mpz_tdiv_r(r, a, b), show(r);
  /* These pass temporaries of their own as outputs. */
  mpz_fdiv_q(q, a, b), show(q);
  mpz_mod(r, a, b), show(r);
  mpz_tdiv_qr(b, a, a, b), show(a), show(b);
}

static void roots(void) {
  mp_size_t limbs;
  mpz_t view;
  draw(17001, 8500);
  limbs = mpn_sqrtrem(out, rest, mpz_limbs_read(a), 17000), show_limbs(out);
  printf("%ld\n", limbs), show(mpz_roinit_n(view, rest, limbs));
  printf("%d\n", mpn_sqrtrem(out, NULL, mpz_limbs_read(a), 17001) != 0), show_limbs(out);
  mpz_sqrt(q, a), show(q);
  mpz_sqrtrem(q, a, a), show(q), show(a);
  mpz_mul(b, b, b);
  printf("%ld\n", mpn_sqrtrem(out, NULL, mpz_limbs_read(b), mpz_size(b))), show_limbs(out);
}

static void text(void) {
  char* digits;
  mpz_fac_ui(a, 150000);
  digits = mpz_get_str(NULL, 10, a);
  puts(digits);
  mpz_set_str(b, digits, 10), show(b);
  free(digits);
}

static pthread_t main_thread;

static void* allocate_on_main_thread(size_t bytes) {
  if (!pthread_equal(pthread_self(), main_thread)) abort();
  return malloc(bytes);
}

static void allocator(void) {
  main_thread = pthread_self();
  mp_set_memory_functions(allocate_on_main_thread, NULL, NULL);
  products(), divisions(), roots();
}

static void rounding(void) {
  fesetround(FE_UPWARD);
  products();
}

static void say_goodbye(void) { puts("goodbye"); }

static void* multiply_often(void* sum) {
  mpz_t product;
  mpz_init(product);
  for (int i = 0; i < 3; ++i) mpz_mul(product, a, b), *(unsigned long*)sum += digest(product);
  mpz_clear(product);
  return NULL;
}

/* The products are long enough for threads to queue, so the forks find the engine at work. */
static void forks(void) {
  pthread_t threads[2];
  unsigned long sums[2] = {0, 0};
  draw(262144, 2048);
  mpz_mul(q, a, b), show(q);
  for (int i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, multiply_often, &sums[i]);
  for (int i = 0; i < 3; ++i) {
    int status;
    fflush(stdout);
    if (fork() == 0) {
      alarm(60);
      mpz_mul(r, a, b), show(r);
      atexit(say_goodbye);
      exit(i);
    }
    wait(&status), printf("status %d\n", status);
  }
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL), printf("%lx\n", sums[i]);
}

static void early_fork(void) {
  if (fork() == 0) products(), exit(0);
  wait(NULL);
}

static sigjmp_buf top;
static void jump_to_top(int signal) { siglongjmp(top, signal); }

static void jumps(void) {
  static int count;
  const struct itimerval soon = {{0, 0}, {0, 2000}};
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_handler = jump_to_top;
  sigaction(SIGALRM, &action, NULL);
  draw(20000, 20000);
  mpn_sqr(out, mpz_limbs_read(a), 2100);
  if (sigsetjmp(top, 1) != 0) memset(out, 0, sizeof out);
  /* Only under the preload: a jump out of GMP itself could leave malloc halfway. */
  if (count++ < 5 && getenv("LD_PRELOAD") != NULL) {
    setitimer(ITIMER_REAL, &soon, NULL);
    for (;;) mpn_sqr(out, mpz_limbs_read(a), 20000);
  }
  memset(out, 0, sizeof out);
  mpz_mul(q, a, b), show(q), show_limbs(out);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } works[] = {{"small", small},         {"products", products},     {"wrapped", wrapped},
               {"divisions", divisions}, {"roots", roots},           {"text", text},
               {"allocator", allocator}, {"rounding", rounding},     {"forks", forks},
               {"jumps", jumps},         {"early_fork", early_fork}, {"idle", idle},
               {"short", short_products}};
  gmp_randinit_default(state);
  mpz_inits(a, b, q, r, NULL);
  for (size_t i = 0; argc == 2 && i < sizeof works / sizeof *works; ++i) {
    if (strcmp(argv[1], works[i].name) == 0) return works[i].run(), 0;
  }
  return 2;
}
