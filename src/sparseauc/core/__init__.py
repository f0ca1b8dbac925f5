"""What every layer needs: errors, threads, limits, artifacts, splits and AUC."""
