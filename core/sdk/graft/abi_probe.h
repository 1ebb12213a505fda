/* The kinds of plugin that `graft doctor` asks. Plain C99.
 *
 * A probe has the name of the plugin that it speaks for, and is created with that plugin's settings and role. It
 * changes nothing, and gives advice as notices. */
#ifndef GRAFT_ABI_PROBE_H
#define GRAFT_ABI_PROBE_H

#include "abi.h"

enum { GRAFT_CONVERTER_PROBE = 10, GRAFT_DECODER_PROBE = 11, GRAFT_SINK_PROBE = 12, GRAFT_SOURCE_PROBE = 13 };

/* Kinds of node that are looked up by keys. Only their labels and the names of their keys count. */
typedef struct graft_lookups {
  const graft_identity* items;
  size_t count;
} graft_lookups;

typedef struct graft_probe {
  uint32_t struct_size;
  /* A converter's or source's probe checks that its server can be reached and used. A decoder's fills `lookups` with
   * those that its settings name. A sink's is given them, and advises on those that no index serves. */
  graft_status (*probe)(void* self, graft_call* call, graft_lookups* lookups);
} graft_probe;

#endif
