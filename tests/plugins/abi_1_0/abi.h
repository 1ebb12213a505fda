/* The contract between Graft and a plugin library. Plain C99; nothing has to be linked.
 *
 * Versions: a library exports graft_plugin_entry and nothing else. The host refuses another major version or a newer
 *   minor one. Structs led by `struct_size` only ever grow at the end, and slots past that size count as null.
 * Threads: calls on one instance never overlap, though they may come from different threads.
 * Memory: inputs are borrowed for the call. Outputs may point into the inputs, into memory from the call's arena, or at
 *   memory that stays unchanged until the instance is destroyed. The host frees the arena. */
#ifndef GRAFT_ABI_H
#define GRAFT_ABI_H

#include "abi_data.h"

#define GRAFT_ABI_MAJOR 1
#define GRAFT_ABI_MINOR 0

/* A status names the host's next move. Before returning one that is not GRAFT_OK, say why through `fail`. */
typedef int32_t graft_status;
enum {
  GRAFT_OK = 0,
  GRAFT_RETRY = 1,      /* an outage or a deadlock: tried again for as long as it takes */
  GRAFT_FLAKY = 2,      /* may pass: tried again for errors.retry.timeout, then taken as GRAFT_BAD_RECORD */
  GRAFT_TOO_LARGE = 3,  /* the batch is halved and later ones are smaller; one record alone counts as GRAFT_FLAKY */
  GRAFT_BAD_RECORD = 4, /* the batch is halved down to the record, which goes to the error policy */
  GRAFT_FATAL = 5,      /* no record is at fault: the task fails */
  GRAFT_FENCED = 6,     /* a stored position is not the expected one: the host loads it again and goes on from there */
  GRAFT_CANCELLED = 7   /* the call gave up because `cancelled` said so */
};

/* ---- What the host offers ---- */

/* Bump allocation: take from `next` if the size, rounded up to 8, fits before `end`; otherwise call `grow`. */
typedef struct graft_arena {
  char* next;
  char* end;
  void* (*grow)(struct graft_arena* self, size_t size); /* never returns null */
} graft_arena;

static inline void* graft_allocate(graft_arena* arena, size_t size) {
  char* start = arena->next;
  size = (size + 7U) & ~(size_t)7U;
  if (size >= (size_t)(arena->end - start)) return arena->grow(arena, size);
  arena->next = start + size;
  return start;
}

/* One call into a plugin. All texts are copied. Only `cancelled` may be used from other threads. */
typedef struct graft_call {
  uint32_t struct_size;
  graft_arena* arena;
  void (*fail)(struct graft_call* self, graft_text message);
  /* One input is bad (GRAFT_BAD_RECORD or GRAFT_FLAKY); the call goes on with the rest and returns GRAFT_OK. Outputs
   * for that input are dropped. A sink that rejects an item writes nothing, and is called again without its record. */
  void (*reject)(struct graft_call* self, size_t index, graft_status status, graft_text message);
  /* During `create` and `translate`: the option `key` is wrong. Report every such option. */
  void (*complain)(struct graft_call* self, graft_text key, graft_text message);
  /* A call that blocks asks at least ten times a second. */
  int32_t (*cancelled)(const struct graft_call* self);
} graft_call;

enum { GRAFT_LOG_DEBUG = 0, GRAFT_LOG_INFO = 1, GRAFT_LOG_WARNING = 2, GRAFT_LOG_ERROR = 3 };
enum { GRAFT_ROLE_NONE = 0, GRAFT_ROLE_KEY = 1, GRAFT_ROLE_VALUE = 2, GRAFT_ROLE_HEADER = 3 };

/* An instance's view of its task. It outlives the instance, and may be used from any thread. */
typedef struct graft_host {
  uint32_t struct_size;
  uint32_t role; /* what a converter converts */
  int32_t task_id;
  int32_t task_count;
  graft_text connector;
  void (*log)(const struct graft_host* self, int32_t level, graft_text message);
  void (*count)(const struct graft_host* self, graft_text counter, int64_t amount);
  /* Shown in the task's status and logged once. A later notice with this id replaces it; an empty one withdraws it. */
  void (*notice)(const struct graft_host* self, graft_text id, graft_text message);
} graft_host;

/* ---- Options ---- */

enum {
  GRAFT_OPTION_TEXT = 0,
  GRAFT_OPTION_BOOLEAN = 1,  /* arrives as true or false */
  GRAFT_OPTION_INTEGER = 2,  /* arrives in plain decimal */
  GRAFT_OPTION_DURATION = 3, /* typed as 1500 or 1m30s; arrives as milliseconds */
  GRAFT_OPTION_LIST = 4      /* arrives with bare commas between its items */
};

enum {
  GRAFT_REQUIRED = 1, /* with GRAFT_PER_TOPIC: only for topics without a decoder */
  GRAFT_SECRET = 2,   /* masked in every reply and log */
  GRAFT_ADDRESS = 4,  /* decides where secrets are sent: a change to it needs them typed again */
  GRAFT_PER_TOPIC = 8 /* of a sink: overrides arrive as topic.<name>.<option>, for the topic after transforms */
};

typedef struct graft_option {
  const char* name; /* a closing * stands for any text */
  const char* doc;
  uint32_t type;
  uint32_t flags;
  const char* fallback; /* the default; may be null */
  const char* choices;  /* comma-separated; matched in any letter case and delivered as spelt here; may be null */
  const char* minimum;  /* of an integer or duration; may be null */
} graft_option;

/* An option's checked value. Options that are unset and have no default are left out. */
typedef struct graft_setting {
  graft_text key;
  graft_text value;
  graft_text origin; /* the key that the user typed; absent for a default */
} graft_setting;

typedef struct graft_settings {
  const graft_setting* items;
  size_t count;
} graft_settings;

/* ---- Converters, transforms, predicates, decoders ---- */

typedef struct graft_header {
  graft_text name;
  graft_text bytes;
} graft_header;

/* A key, value or header as it is in Kafka. */
typedef struct graft_encoded {
  graft_text topic;
  graft_text bytes;            /* absent for a null */
  const graft_header* headers; /* read: the record's; written: any that the converter adds to it */
  size_t header_count;
} graft_encoded;

typedef struct graft_converter {
  uint32_t struct_size;
  /* Fills values[0..count). Optional for a converter that only writes. */
  graft_status (*read)(void* self, graft_call* call, const graft_encoded* inputs, size_t count, graft_value* values);
  /* Fills outputs[0..count), whose topics are set. Optional for a converter that only reads. */
  graft_status (*write)(void* self, graft_call* call, const graft_value* values, size_t count, graft_encoded* outputs);
} graft_converter;

typedef struct graft_records {
  const graft_record* items;
  size_t count;
} graft_records;

typedef struct graft_transform {
  uint32_t struct_size;
  /* Gives no, one or many records for each input, in the order of the inputs, with `parent` set. */
  graft_status (*apply)(void* self, graft_call* call, graft_records inputs, graft_records* outputs);
} graft_transform;

typedef struct graft_predicate {
  uint32_t struct_size;
  /* Sets matches[i] to 1 or 0. */
  graft_status (*test)(void* self, graft_call* call, graft_records inputs, uint8_t* matches);
} graft_predicate;

enum {
  GRAFT_CONVERGES = 1,   /* replaying from any earlier record ends in the same graph */
  GRAFT_SOURCE_ORDER = 2 /* `orders` says where each record stands in the source's own history */
};

/* All zero for a record that does not say, such as a tombstone: it goes as soon as its partition's turn comes. */
typedef struct graft_order {
  int64_t transaction;
  int64_t position;
  /* Optional. A number that rises with each record that the stream publishes, and is the same when a record is sent
   * again. The host then merges by it, and drops a record that does not raise its partition's number. */
  int64_t sequence;
  uint64_t stream; /* tells publishers apart */
} graft_order;

typedef struct graft_changes {
  const graft_change* items;
  size_t count;
  const graft_order* orders; /* one for each input, with GRAFT_SOURCE_ORDER */
} graft_changes;

typedef struct graft_decoder {
  uint32_t struct_size;
  /* Gives any number of changes for each input, in the order of the inputs, with `record` set. */
  graft_status (*decode)(void* self, graft_call* call, graft_records inputs, graft_changes* outputs);
  /* Optional. The same for the life of the instance. */
  uint32_t (*traits)(void* self);
} graft_decoder;

/* ---- Sinks ---- */

/* What a sink stores for one partition of its connector. */
typedef struct graft_position {
  graft_text topic; /* as consumed */
  int32_t partition;
  int64_t epoch;  /* names the owner; 0 when nothing is stored */
  int64_t offset; /* of the next record to write */
  graft_text topic_id;
  int64_t stored_at; /* milliseconds since 1970, noted by the sink whenever it stores the position */
} graft_position;

/* One partition's part in a batch. */
typedef struct graft_span {
  graft_text topic; /* as consumed */
  int32_t partition;
  int64_t epoch;    /* 0 when no position is to be stored */
  int64_t expected; /* the stored offset must be this, and the stored epoch `epoch`, or the write is GRAFT_FENCED */
  int64_t next;     /* the offset to store, in the transaction that writes the data */
  int64_t reached;  /* a write that fails after committing some records sets this to the offset that follows them */
} graft_span;

/* One record at the end of its chain. A Kafka record that a transform split gives neighbours of one offset, which are
 * never parted. Each partition's items are in order. */
typedef struct graft_item {
  const graft_record* record;  /* when its topic has no decoder */
  const graft_change* changes; /* when it has one */
  uint32_t change_count;
  uint32_t span; /* an index into the batch's spans */
  int64_t offset;
} graft_item;

typedef struct graft_batch {
  uint32_t struct_size;
  uint32_t traits; /* GRAFT_CONVERGES if that holds for every item */
  const graft_item* items;
  size_t item_count;
  graft_span* spans;
  size_t span_count;
} graft_batch;

typedef struct graft_sink {
  uint32_t struct_size;
  /* Writes the batch for good before it returns, and buffers nothing. Never sleeps or retries: the host does. */
  graft_status (*write)(void* self, graft_call* call, const graft_batch* batch);
  /* Optional. Connects and checks what it can, before any other call. `traits` is what all of its chains share. */
  graft_status (*open)(void* self, graft_call* call, uint32_t traits);
  /* Optional, as a pair; without them delivery is at least once. `load` fills in the positions that it is given the
   * topic and partition of. `claim` stores all of `wanted` if epochs and offsets are still those in `seen`, and is
   * otherwise GRAFT_FENCED. */
  graft_status (*load)(void* self, graft_call* call, graft_position* positions, size_t count);
  graft_status (*claim)(void* self, graft_call* call, const graft_position* seen, const graft_position* wanted,
                        size_t count);
  /* Optional. What `write` would send, as text for people, without a connection. */
  graft_status (*explain)(void* self, graft_call* call, const graft_batch* batch, graft_text* text);
  /* Optional. Checks that the target can be reached and used, and changes nothing. Advice goes out as notices. */
  graft_status (*probe)(void* self, graft_call* call);
  /* Optional. Reads the graph back as creates, a page at a time. `cursor` is absent at the start and after the end. */
  graft_status (*scan)(void* self, graft_call* call, graft_text* cursor, graft_changes* page);
} graft_sink;

/* ---- Sources ---- */

/* A place in the outside system. Both members are maps of null, boolean, number or string values. */
typedef struct graft_source_offset {
  graft_value partition;
  graft_value offset;
} graft_source_offset;

typedef struct graft_poll {
  uint32_t struct_size;
  int32_t wait_ms; /* in: how long the call may wait for something to give */
  graft_records records;
  const graft_source_offset* offsets; /* stored once these records and all before are in Kafka; may come alone */
  size_t offset_count;
} graft_poll;

typedef struct graft_source {
  uint32_t struct_size;
  graft_status (*poll)(void* self, graft_call* call, graft_poll* poll);
  /* Optional. Called before the first poll, with all the offsets stored for the connector. */
  graft_status (*open)(void* self, graft_call* call, const graft_source_offset* stored, size_t count);
  /* Optional. The first `records` records since `open` are in Kafka, filtered out or skipped by policy. */
  graft_status (*acknowledged)(void* self, graft_call* call, uint64_t records);
} graft_source;

/* ---- Presets ---- */

/* A `connector.class` of another product. Its options are that product's keys. */
typedef struct graft_preset {
  uint32_t struct_size;
  /* Gives the keys of a GraftSink or GraftSource, each with the `origin` that errors about it should name. The keys
   * common to all connectors are kept by the host; `common` shows them. A key that the user typed wins. */
  graft_status (*translate)(graft_call* call, graft_settings own, graft_settings common, graft_settings* native);
} graft_preset;

/* ---- Libraries ---- */

enum {
  GRAFT_CONVERTER = 1,
  GRAFT_TRANSFORM = 2,
  GRAFT_PREDICATE = 3,
  GRAFT_DECODER = 4,
  GRAFT_SINK = 5,
  GRAFT_SOURCE = 6,
  GRAFT_PRESET = 7
};

enum {
  GRAFT_TAKES_RECORDS = 1, /* a sink for topics without a decoder */
  GRAFT_TAKES_CHANGES = 2, /* a sink for topics with one */
  GRAFT_SINGLE_TASK = 4,   /* a source that runs once, whatever tasks.max says */
  GRAFT_FOR_HEADERS = 8,   /* a converter that is meant for headers */
  GRAFT_FOR_SOURCE = 16,   /* a preset that stands for a source */
  GRAFT_ATOMIC_POLLS = 32  /* a source whose readers must see all of a poll's records or none: a Kafka transaction */
};

typedef struct graft_plugin {
  uint32_t struct_size;
  uint32_t kind;
  uint32_t flags;
  const char* name; /* a Java-style name also answers to its last part, with or without its kind's suffix */
  const char* version;
  const char* doc;
  const graft_option* options;
  uint32_t option_count;
  uint32_t option_size; /* sizeof(graft_option) */
  /* Checks the settings and makes an instance, without I/O: validation calls it too. A plugin without state may leave
   * both slots null. The settings stay valid until `destroy`. */
  graft_status (*create)(const graft_host* host, graft_call* call, graft_settings settings, void** self);
  void (*destroy)(void* self);
  const void* functions; /* the table of its kind, such as a graft_sink */
} graft_plugin;

/* This and all that it points to stay valid for ever: libraries are never unloaded. */
typedef struct graft_library {
  uint32_t struct_size;
  uint16_t abi_major;
  uint16_t abi_minor;
  const graft_plugin* const* plugins;
  size_t plugin_count;
} graft_library;

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"))) const graft_library* graft_plugin_entry(void);
#ifdef __cplusplus
}
#endif

#endif
