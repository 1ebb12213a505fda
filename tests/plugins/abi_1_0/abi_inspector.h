/* The kinds of plugin that `graft verify` needs. Plain C99.
 *
 * An inspector has the name of the source or sink that it speaks for, is created with that plugin's settings, and
 * declares no options of its own. It changes nothing. */
#ifndef GRAFT_ABI_INSPECTOR_H
#define GRAFT_ABI_INSPECTOR_H

#include "abi.h"

enum { GRAFT_SOURCE_INSPECTOR = 8, GRAFT_SINK_INSPECTOR = 9 };

typedef struct graft_source_inspector {
  uint32_t struct_size;
  /* Gives the records that would describe the graph as it is now, a page at a time and nodes first. `cursor` is absent
   * at the start and after the end. A call that failed may be made again with the same cursor. */
  graft_status (*describe)(void* self, graft_call* call, graft_text* cursor, graft_records* page);
} graft_source_inspector;

typedef struct graft_sink_inspector {
  uint32_t struct_size;
  /* Each input is a create or merge by source id. Fills stored[0..count) with what the sink's `scan` would give for
   * it, had it been written to an empty graph. Needs no connection. */
  graft_status (*predict)(void* self, graft_call* call, const graft_change* changes, size_t count,
                          graft_change* stored);
} graft_sink_inspector;

#endif
