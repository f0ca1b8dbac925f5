"""Speed beside the peers. A module lists its benchmarks in `BENCHMARKS`; see `harness`."""
