"""The benchmark: Graft beside what Neo4j can do alone, and beside other connectors."""
