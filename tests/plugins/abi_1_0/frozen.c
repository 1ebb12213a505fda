/* A library as it was built for ABI 1.0, with the headers of that release. Nothing in this folder may change.
 * Its source gives 1, 2 and 3; the rest carry a digit through every kind of stage to the sink, which adds them up. */
#include "abi.h"

_Static_assert(sizeof(graft_value) == 24 && offsetof(graft_value, schema) == 16, "graft_value");
_Static_assert(sizeof(graft_record) == 112 && offsetof(graft_record, value) == 64, "graft_record");
_Static_assert(sizeof(graft_change) == 112 && offsetof(graft_change, ends) == 56, "graft_change");
_Static_assert(sizeof(graft_plugin) == 80 && offsetof(graft_plugin, functions) == 72, "graft_plugin");

#define TEXT(literal) ((graft_text){literal, sizeof(literal) - 1})

static int is_digit(graft_value value) {
  return value.kind == GRAFT_INT && value.as.integer >= 0 && value.as.integer <= 9;
}

static graft_status read_digits(void* self, graft_call* call, const graft_encoded* inputs, size_t count,
                                graft_value* values) {
  for (size_t index = 0; index < count; ++index) {
    const graft_text bytes = inputs[index].bytes;
    values[index] = (graft_value){.kind = GRAFT_INT, .as.integer = bytes.size == 1 ? bytes.data[0] - '0' : -1};
    if (!is_digit(values[index])) call->reject(call, index, GRAFT_BAD_RECORD, TEXT("expected a digit"));
  }
  return GRAFT_OK;
}

static graft_status write_digits(void* self, graft_call* call, const graft_value* values, size_t count,
                                 graft_encoded* outputs) {
  for (size_t index = 0; index < count; ++index) {
    if (is_digit(values[index])) outputs[index].bytes = (graft_text){&"0123456789"[values[index].as.integer], 1};
  }
  return GRAFT_OK;
}

static graft_status is_odd(void* self, graft_call* call, graft_records inputs, uint8_t* matches) {
  for (size_t index = 0; index < inputs.count; ++index) {
    matches[index] = is_digit(inputs.items[index].value) && inputs.items[index].value.as.integer % 2 == 1;
  }
  return GRAFT_OK;
}

static graft_status repeat(void* self, graft_call* call, graft_records inputs, graft_records* outputs) {
  graft_record* records = graft_allocate(call->arena, 2 * inputs.count * sizeof(graft_record));
  for (size_t index = 0; index < 2 * inputs.count; ++index) {
    records[index] = inputs.items[index / 2];
    records[index].parent = (uint32_t)(index / 2);
  }
  *outputs = (graft_records){records, 2 * inputs.count};
  return GRAFT_OK;
}

static graft_status decode(void* self, graft_call* call, graft_records inputs, graft_changes* outputs) {
  graft_change* changes = graft_allocate(call->arena, inputs.count * sizeof(graft_change));
  graft_member* keys = graft_allocate(call->arena, inputs.count * sizeof(graft_member));
  for (size_t index = 0; index < inputs.count; ++index) {
    keys[index] = (graft_member){TEXT("id"), inputs.items[index].value};
    changes[index] = (graft_change){
        .operation = GRAFT_MERGE, .record = (uint32_t)index, .identity = {.key_count = 1, .keys = &keys[index]}};
  }
  *outputs = (graft_changes){changes, inputs.count};
  return GRAFT_OK;
}

static graft_status keep_host(const graft_host* host, graft_call* call, graft_settings settings, void** self) {
  *self = (void*)host;
  return GRAFT_OK;
}

static graft_status add_up(void* self, graft_call* call, const graft_batch* batch) {
  const graft_host* host = self;
  for (size_t index = 0; index < batch->item_count; ++index) {
    const graft_item item = batch->items[index];
    if (item.change_count == 1 && item.changes->identity.key_count == 1) {
      host->count(host, TEXT("sum"), item.changes->identity.keys->value.as.integer);
    }
  }
  return GRAFT_OK;
}

static graft_status keep_topic(const graft_host* host, graft_call* call, graft_settings settings, void** self) {
  *self = (void*)&settings.items[0].value;
  return GRAFT_OK;
}

static graft_status give_digits(void* self, graft_call* call, graft_poll* poll) {
  static int given;
  if (given == 3) {
    call->fail(call, TEXT("there are no more digits"));
    return GRAFT_RETRY;
  }
  graft_record* record = graft_allocate(call->arena, sizeof(graft_record));
  *record = (graft_record){*(const graft_text*)self, -1, 0, -1, -1, .value = {GRAFT_INT, .as.integer = ++given}};
  poll->records = (graft_records){record, 1};
  return GRAFT_OK;
}

#define PLUGIN(its_kind, its_flags, its_functions, ...)                                                     \
  &(const graft_plugin){sizeof(graft_plugin),        its_kind,   its_flags, "frozen", "1.0", "Of ABI 1.0.", \
                        .functions = &its_functions, __VA_ARGS__}

static const graft_converter converter = {sizeof converter, read_digits, write_digits};
static const graft_predicate predicate = {sizeof predicate, is_odd};
static const graft_transform transform = {sizeof transform, repeat};
static const graft_decoder decoder = {sizeof decoder, decode};
static const graft_sink sink = {sizeof sink, add_up};
static const graft_source source = {sizeof source, give_digits};
static const graft_option topic = {"topic", "The topic to write to.", GRAFT_OPTION_TEXT, GRAFT_REQUIRED};

static const graft_plugin* const plugins[] = {PLUGIN(GRAFT_CONVERTER, 0, converter),
                                              PLUGIN(GRAFT_PREDICATE, 0, predicate),
                                              PLUGIN(GRAFT_TRANSFORM, 0, transform),
                                              PLUGIN(GRAFT_DECODER, 0, decoder),
                                              PLUGIN(GRAFT_SINK, GRAFT_TAKES_CHANGES, sink, .create = keep_host),
                                              PLUGIN(GRAFT_SOURCE, 0, source, .create = keep_topic, .options = &topic,
                                                     .option_count = 1, .option_size = sizeof topic)};

const graft_library* graft_plugin_entry(void) {
  static const graft_library library = {sizeof library, 1, 0, plugins, sizeof plugins / sizeof *plugins};
  return &library;
}
