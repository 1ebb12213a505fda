"""Every part of the product, on small and large records, at a base count and at ten times that."""
