"""Order, pool, slice and merge. The compiled loops live here."""
