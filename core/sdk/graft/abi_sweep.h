/* Nodes that exist only for the sake of others, such as a document's parts and the stubs that it refers to. Plain C99.
 *
 * A node is *held* if it has the property GRAFT_HELD, or is the `to` of a relationship that has it. A *sweeping* delete
 * names no type, has the one key GRAFT_HELD = true, matches `from` by one label and one key, leaves `to` open, and
 * spares nodes of that label and key. It never counts as unmatched.
 *
 * When its record ends, each node that it let go of and that is not held is deleted with its relationships, which lets
 * go of the nodes that those held. A sink may put that off until its transaction ends, so a record has to merge every
 * node that it is going to hold. */
#ifndef GRAFT_ABI_SWEEP_H
#define GRAFT_ABI_SWEEP_H

#define GRAFT_HELD "_held"

/* Further flags of a graft_change. */
enum {
  GRAFT_SWEEP = 16,     /* lets go of the `to` of each relationship that it deletes */
  GRAFT_SWEEP_FROM = 32 /* with GRAFT_SWEEP, and nothing spared: also lets go of `from` */
};

#endif
