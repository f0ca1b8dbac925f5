"""The benchmark on equal terms: its tracks, their runs, and the leaderboard."""
