"""From a log and its patterns to answers: anatomy, segments, trends, task sequences, user groups."""
