/* A sink that misbehaves as its `fault` option says. */
#include <graft/abi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is(const void* self, const char* name) {
  const graft_text* fault = self;
  return fault->size == strlen(name) && memcmp(fault->data, name, fault->size) == 0;
}

static void* crash(void* unused) {
  *(volatile int*)unused = 1;
  return NULL;
}

static int descend(volatile int depth) { return depth < 0 ? 0 : descend(depth + 1) + depth; }

static void hang(void) {
  fputs("unruly hangs\n", stderr);
  for (;;) pause();
}

static graft_status create(const graft_host* host, graft_call* call, graft_settings settings, void** self) {
  (void)host;
  (void)call;
  *self = (void*)&settings.items[0].value;
  if (is(*self, "hang-in-create") && getenv("UNRULY") != NULL) hang();
  if (is(*self, "crash-in-create") && getenv("UNRULY") != NULL) crash(NULL);
  if (is(*self, "chatter")) fputs("unruly is made\n", stderr);
  return GRAFT_OK;
}

static graft_status write_batch(void* self, graft_call* call, const graft_batch* batch) {
  pthread_t thread;
  (void)call;
  (void)batch;
  if (is(self, "hang")) hang();
  if (is(self, "crash")) crash(NULL);
  if (is(self, "crash-on-own-thread") && pthread_create(&thread, NULL, crash, NULL) == 0) hang();
  if (is(self, "overflow")) return descend(0);
  if (is(self, "exit")) exit(3);
  return GRAFT_OK;
}

const graft_library* graft_plugin_entry(void) {
  static const graft_option fault = {"fault", "What goes wrong.", GRAFT_OPTION_TEXT, GRAFT_REQUIRED, NULL, NULL, NULL};
  static const graft_sink sink = {.struct_size = sizeof sink, .write = write_batch};
  static const graft_plugin plugin = {sizeof plugin, GRAFT_SINK, GRAFT_TAKES_RECORDS, "unruly", "1",  "Misbehaves.",
                                      &fault,        1,          sizeof fault,        create,   NULL, &sink};
  static const graft_plugin* const plugins[] = {&plugin};
  static const graft_library library = {sizeof library, 1, 0, plugins, 1};
  return &library;
}
