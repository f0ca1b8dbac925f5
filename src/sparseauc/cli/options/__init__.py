"""The options of each verb. Nothing heavy is imported here, so that `--help` is quick."""
