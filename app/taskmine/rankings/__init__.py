"""Looking across a run's rankings: two side by side, and what the thresholds do to them."""
