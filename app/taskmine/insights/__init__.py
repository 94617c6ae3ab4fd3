"""Questions asked of a run's tasks: segments, trends, flow, user groups, and the report."""
