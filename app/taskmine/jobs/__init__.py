"""Long work: a queue in the database, and workers that run it in a process of its own."""
