"""More rows than fit in memory: passes over partitions, here or on Dask, whose results merge."""
