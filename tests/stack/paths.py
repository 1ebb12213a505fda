"""Where things are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graft"
GRAFT = Path(os.environ.get("GRAFT_BINARY") or ROOT / "build/bin/graft")
EXTENSION = GRAFT.parents[1] / "share/graft/graft-neo4j.jar"
KEPT_SERVERS = ROOT / ".cache/servers"
