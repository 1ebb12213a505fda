/* A transform in plain C: drops tombstones, and refuses records whose value lacks a field.
 *
 *   "transforms": "check", "transforms.check.type": "require-field", "transforms.check.field": "id" */
#include <graft/abi.h>
#include <string.h>

static const graft_option options[] = {
    {.name = "field", .doc = "The field that every record must have.", .flags = GRAFT_REQUIRED}};

/* The settings outlive the instance, so the only one can be the instance. */
static graft_status create(const graft_host* host, graft_call* call, graft_settings settings, void** self) {
  (void)host;
  (void)call;
  *self = (void*)&settings.items[0].value;
  return GRAFT_OK;
}

static int has_field(const graft_value* map, graft_text name) {
  for (uint32_t index = 0; map->kind == GRAFT_MAP && index < map->size; ++index) {
    const graft_text found = map->as.members[index].name;
    if (found.size == name.size && memcmp(found.data, name.data, name.size) == 0) return 1;
  }
  return 0;
}

static graft_status apply(void* self, graft_call* call, graft_records inputs, graft_records* outputs) {
  static const char fault[] = "the value lacks the required field";
  const graft_text* field = self;
  graft_record* kept = graft_allocate(call->arena, inputs.count * sizeof(graft_record));
  size_t count = 0;
  for (size_t index = 0; index < inputs.count; ++index) {
    const graft_record* record = &inputs.items[index];
    if (has_field(&record->value, *field)) {
      kept[count] = *record;
      kept[count++].parent = (uint32_t)index;
    } else if (record->value.kind != GRAFT_NULL) {
      call->reject(call, index, GRAFT_BAD_RECORD, (graft_text){fault, sizeof(fault) - 1});
    }
  }
  *outputs = (graft_records){kept, count};
  return GRAFT_OK;
}

static const graft_transform functions = {sizeof(graft_transform), apply};

static const graft_plugin plugin = {.struct_size = sizeof(graft_plugin),
                                    .kind = GRAFT_TRANSFORM,
                                    .name = "require-field",
                                    .version = "1.0",
                                    .doc = "Drops tombstones, and refuses records that lack a field.",
                                    .options = options,
                                    .option_count = 1,
                                    .option_size = sizeof(graft_option),
                                    .create = create,
                                    .functions = &functions};

const graft_library* graft_plugin_entry(void) {
  static const graft_plugin* const plugins[] = {&plugin};
  static const graft_library library = {sizeof(graft_library), GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, plugins, 1};
  return &library;
}
