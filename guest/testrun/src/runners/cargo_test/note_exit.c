/* Preloaded into rustdoc's test programs. A return from `main` ends inside the C library, and never comes here. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t doctest;
static const char *notes;

/* The programs that a doctest starts, and its forks, may exit as they like. */
__attribute__((constructor)) static void start(void) {
  notes = getenv("PROBATE_EXITS");
  if (notes && strcmp(program_invocation_short_name, "rust_out") == 0) doctest = getpid();
}

void exit(int status) {
  if (status % 256 == 0 && getpid() == doctest) dprintf(open(notes, O_WRONLY | O_APPEND), "exit\n");
  ((void (*)(int))dlsym(RTLD_NEXT, "exit"))(status);
  abort();
}
