/* The data that crosses the plugin boundary: values, records and graph changes. Plain C99.
 *
 * These structs are array elements that both sides read in place, so their layout is frozen for a major version.
 * Zero is the right value for every member that is not needed. */
#ifndef GRAFT_ABI_DATA_H
#define GRAFT_ABI_DATA_H

#include <stddef.h>
#include <stdint.h>

/* UTF-8 text or raw bytes, not terminated. A null `data` means "absent", which differs from empty. */
typedef struct graft_text {
  const char* data;
  size_t size;
} graft_text;

/* ---- Values ---- */

/* No value nests deeper. Whatever builds values from outside input refuses more, so readers may recurse. */
#define GRAFT_MAX_DEPTH 128

enum {
  GRAFT_NULL = 0,
  GRAFT_BOOL = 1,             /* as.integer is 0 or 1 */
  GRAFT_INT = 2,              /* as.integer */
  GRAFT_FLOAT = 3,            /* as.real */
  GRAFT_STRING = 4,           /* as.bytes holds `size` bytes of valid UTF-8 */
  GRAFT_BYTES = 5,            /* as.bytes, size */
  GRAFT_DECIMAL = 6,          /* as.bytes, size: exact digits without an exponent, such as -12.50 */
  GRAFT_LIST = 7,             /* as.items, size */
  GRAFT_MAP = 8,              /* as.members, size; also a struct. Of two members of one name the last counts */
  GRAFT_PAIRS = 9,            /* a map whose keys are not text: as.items holds `size` values, key and value by turns */
  GRAFT_DATE = 10,            /* as.integer: days since 1970 */
  GRAFT_LOCAL_TIME = 11,      /* as.integer: nanoseconds since midnight */
  GRAFT_TIME = 12,            /* as.moment: local seconds since midnight, with an offset */
  GRAFT_LOCAL_DATE_TIME = 13, /* as.moment: seconds since 1970. Kafka Connect's Timestamp is this, in UTC */
  GRAFT_DATE_TIME = 14,       /* as.moment: UTC seconds since 1970, with an offset and perhaps a zone */
  GRAFT_DURATION = 15,        /* as.duration */
  GRAFT_POINT = 16            /* as.point */
};

typedef struct graft_moment {
  int64_t seconds;
  int32_t nanos;
  int32_t offset_seconds;
  graft_text zone; /* such as Europe/Paris */
} graft_moment;

typedef struct graft_duration {
  int64_t months;
  int64_t days;
  int64_t seconds;
  int64_t nanos;
} graft_duration;

typedef struct graft_point {
  int32_t srid;
  int32_t dimensions; /* 2 or 3 */
  double x;           /* longitude */
  double y;           /* latitude */
  double z;
} graft_point;

typedef struct graft_value graft_value;
typedef struct graft_member graft_member;
typedef struct graft_schema graft_schema;
typedef struct graft_field graft_field;

/* A value is understood without its schema, which only adds what Kafka Connect knows: widths, names and defaults. */
struct graft_value {
  uint32_t kind;
  uint32_t size;
  union {
    int64_t integer;
    double real;
    const char* bytes;
    const graft_value* items;
    const graft_member* members;
    const graft_moment* moment;
    const graft_duration* duration;
    const graft_point* point;
  } as;
  const graft_schema* schema; /* may be null */
};

struct graft_member {
  graft_text name;
  graft_value value;
};

/* Kafka Connect's schema types. */
enum {
  GRAFT_SCHEMA_BOOLEAN = 1,
  GRAFT_SCHEMA_INT8 = 2,
  GRAFT_SCHEMA_INT16 = 3,
  GRAFT_SCHEMA_INT32 = 4,
  GRAFT_SCHEMA_INT64 = 5,
  GRAFT_SCHEMA_FLOAT32 = 6,
  GRAFT_SCHEMA_FLOAT64 = 7,
  GRAFT_SCHEMA_STRING = 8,
  GRAFT_SCHEMA_BYTES = 9,
  GRAFT_SCHEMA_ARRAY = 10,
  GRAFT_SCHEMA_MAP = 11,
  GRAFT_SCHEMA_STRUCT = 12
};

struct graft_schema {
  uint32_t type;
  uint32_t optional;
  int32_t version; /* 0 when there is none */
  uint32_t field_count;
  const graft_field* fields;
  const graft_schema* keys;  /* of a map */
  const graft_schema* items; /* of an array, or the values of a map */
  graft_text name;
  graft_text doc;
  graft_value parameters; /* a map of strings, or null */
  graft_value fallback;   /* the default, or null */
};

struct graft_field {
  graft_text name;
  const graft_schema* schema;
};

/* ---- Records ---- */

typedef struct graft_record {
  graft_text topic;
  int32_t partition; /* -1 in a source's record leaves the choice to the partitioner */
  uint32_t parent;   /* in a transform's output: the index of the input that this came from */
  int64_t offset;    /* -1 in a source's record */
  int64_t timestamp; /* milliseconds since 1970, or -1 */
  graft_value key;
  graft_value value;
  graft_value headers; /* a map in which names may repeat, or null */
} graft_record;

/* ---- Graph changes ---- */

enum {
  GRAFT_BY_KEYS = 0,       /* has all the labels and keys; 1 and 1.0 are one key */
  GRAFT_BY_SOURCE_ID = 1,  /* `id` is its id in the graph that is being copied; each sink stores that in its own way */
  GRAFT_BY_ELEMENT_ID = 2, /* `id` is the target's own id */
  GRAFT_BY_INTERNAL_ID = 3 /* `id` is the target's own numeric id, in decimal */
};

/* Names nodes or relationships. With an id, a node's labels play no part in the match: they are only a hint for targets
 * that cannot label a node after creating it. A relationship has one label, its type, which always has to match; only
 * a delete may leave it out. */
typedef struct graft_identity {
  uint32_t by;
  uint32_t label_count;
  const graft_text* labels;
  size_t key_count;
  const graft_member* keys; /* never null values */
  graft_text id;
} graft_identity;

enum {
  GRAFT_END_MATCH = 0,  /* every match is an end; without one the change stops there. From is found before to */
  GRAFT_END_MERGE = 1,  /* as a match, but created if there is none */
  GRAFT_END_CREATE = 2, /* a new node with these labels and keys */
  GRAFT_END_ANY = 3     /* left open; for update and delete */
};

typedef struct graft_end {
  uint32_t mode;
  graft_identity node;
} graft_end;

enum { GRAFT_NODE = 0, GRAFT_RELATIONSHIP = 1 };

enum {
  GRAFT_CREATE = 0, /* a new element with its identity's labels and keys */
  GRAFT_MERGE = 1,  /* changes every match, or a new element if there is none */
  GRAFT_UPDATE = 2, /* changes every match */
  GRAFT_DELETE = 3  /* deletes every match */
};

enum {
  GRAFT_REPLACE_PROPERTIES = 1, /* removes all properties but the identity's, then sets `properties` */
  GRAFT_REPLACE_LABELS = 2,     /* removes all labels but those that match the node, then adds `added_labels` */
  GRAFT_DETACH = 4,             /* a node's relationships go with it; without this, they make the delete an error */
  GRAFT_ONE_MATCH = 8           /* of several matching relationships only one is changed */
};

typedef struct graft_change {
  uint8_t entity;
  uint8_t operation;
  uint16_t flags;
  uint32_t record; /* in a decoder's output: the index of the input that this came from */
  graft_identity identity;
  const graft_end* ends;          /* of a relationship: from, then to */
  const graft_member* properties; /* a null value removes the property */
  const graft_text* added_labels;
  const graft_text* removed_labels;
  const graft_identity* spared; /* a delete keeps a node, or a relationship whose open end, has one of these */
  uint32_t property_count;
  uint32_t added_label_count;
  uint32_t removed_label_count;
  uint32_t spared_count;
} graft_change;

#endif
