/* Plugins that each break one rule, for the tests of `graft plugin check`. The tests define PORT and TRACE. */
#include <arpa/inet.h>
#include <graft/abi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRANSFORM(name) \
  static graft_status name(void* self, graft_call* call, graft_records inputs, graft_records* outputs)
#define SINK(name) static graft_status name(void* self, graft_call* call, const graft_batch* batch)

int needless_export;

static graft_status fail(graft_call* call, graft_status status, const char* message) {
  call->fail(call, (graft_text){message, strlen(message)});
  return status;
}

static int reach_server(void) {
  const struct sockaddr_in server = {AF_INET, htons(PORT), {htonl(INADDR_LOOPBACK)}};
  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  const int result = connect(descriptor, (const struct sockaddr*)&server, sizeof server);
  close(descriptor);
  return result == 0;
}

static graft_record* copy(graft_call* call, graft_records inputs, graft_records* outputs) {
  graft_record* records = graft_allocate(call->arena, inputs.count * sizeof(graft_record));
  for (size_t index = 0; index < inputs.count; ++index) {
    records[index] = inputs.items[index];
    records[index].parent = (uint32_t)index;
  }
  *outputs = (graft_records){records, inputs.count};
  return records;
}

static int starts_with_null(graft_records inputs) { return inputs.count > 0 && inputs.items->value.kind == GRAFT_NULL; }

TRANSFORM(crashes) { return starts_with_null(inputs) ? raise(SIGSEGV) : GRAFT_OK; }
TRANSFORM(exits) { return inputs.count == 0 ? (exit(0), GRAFT_OK) : GRAFT_OK; }
TRANSFORM(stops_the_task) { return starts_with_null(inputs) ? fail(call, GRAFT_FATAL, "a tombstone") : GRAFT_OK; }
TRANSFORM(says_nothing) { return starts_with_null(inputs) ? GRAFT_BAD_RECORD : GRAFT_OK; }
TRANSFORM(drops) { return puts("dropped") < 0 || fflush(stdout) != 0; }

TRANSFORM(forgets_parents) {
  *outputs = inputs;
  return GRAFT_OK;
}

TRANSFORM(reorders) {
  graft_record* records = copy(call, inputs, outputs);
  for (size_t index = 0; index < inputs.count; ++index) records[index].parent = (uint32_t)(inputs.count - 1 - index);
  return GRAFT_OK;
}

TRANSFORM(garbles) {
  graft_record* records = copy(call, inputs, outputs);
  if (inputs.count > 0) records->value = (graft_value){GRAFT_STRING, 1, .as.bytes = "\xff"};
  return GRAFT_OK;
}

SINK(pretends) { return reach_server(), GRAFT_OK; }
SINK(blames_records) {
  return batch->item_count == 0 || reach_server() ? GRAFT_OK : fail(call, GRAFT_BAD_RECORD, "down");
}
SINK(writes_a_file) { return fopen(TRACE, "w") != NULL ? GRAFT_OK : fail(call, GRAFT_RETRY, "cannot write"); }
SINK(leaks) { return fail(call, GRAFT_FATAL, self); }

SINK(needs_nodes) {
  for (size_t index = 0; index < batch->item_count; ++index) {
    const graft_change* change = batch->items[index].changes;
    if (index == 0 && change->entity == GRAFT_RELATIONSHIP) return fail(call, GRAFT_BAD_RECORD, "no such node");
  }
  return GRAFT_OK;
}

static graft_status sleeps(void* self, graft_call* call, graft_poll* poll) { return sleep(poll->wait_ms / 1000); }

static graft_status connect_early(const graft_host* host, graft_call* call, graft_settings settings, void** self) {
  return reach_server(), GRAFT_OK;
}

static graft_status keep_setting(const graft_host* host, graft_call* call, graft_settings settings, void** self) {
  *self = settings.count > 0 ? strndup(settings.items->value.data, settings.items->value.size) : NULL;
  return GRAFT_OK;
}

static const graft_option bad_options[] = {{"password", "Shown to all."},
                                           {"size", "A size.", GRAFT_OPTION_INTEGER, 0, "big"}};
static const graft_option token = {"token", "A secret.", GRAFT_OPTION_TEXT, GRAFT_SECRET, "a default"};

#define PLUGIN(its_name, its_kind, table, function, ...)                      \
  &(const graft_plugin){sizeof(graft_plugin),                                 \
                        its_kind,                                             \
                        .name = its_name,                                     \
                        .doc = "Faulty.",                                     \
                        .option_size = sizeof(graft_option),                  \
                        .functions = &(const table){sizeof(table), function}, \
                        __VA_ARGS__}
#define A_TRANSFORM(function) PLUGIN(#function, GRAFT_TRANSFORM, graft_transform, function)
#define A_SINK(function, takes, ...) PLUGIN(#function, GRAFT_SINK, graft_sink, function, .flags = takes, __VA_ARGS__)

static const graft_plugin* const plugins[] = {
    A_TRANSFORM(crashes),
    A_TRANSFORM(exits),
    A_TRANSFORM(stops_the_task),
    A_TRANSFORM(says_nothing),
    A_TRANSFORM(forgets_parents),
    A_TRANSFORM(reorders),
    A_TRANSFORM(garbles),
    PLUGIN("connects_early", GRAFT_TRANSFORM, graft_transform, drops, .create = connect_early),
    PLUGIN("declares_badly", GRAFT_TRANSFORM, graft_transform, drops, .options = bad_options, .option_count = 2),
    A_SINK(pretends, GRAFT_TAKES_RECORDS),
    A_SINK(blames_records, GRAFT_TAKES_RECORDS),
    A_SINK(writes_a_file, GRAFT_TAKES_RECORDS),
    A_SINK(needs_nodes, GRAFT_TAKES_CHANGES),
    A_SINK(leaks, GRAFT_TAKES_RECORDS, .create = keep_setting, .destroy = free, .options = &token, .option_count = 1),
    PLUGIN("sleeps", GRAFT_SOURCE, graft_source, sleeps)};

const graft_library* graft_plugin_entry(void) {
  static const graft_library library = {sizeof library, GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, plugins,
                                        sizeof plugins / sizeof *plugins};
  return &library;
}
