"""The moment solver on Parquet shards: scatter over the files, then gather small summaries."""
