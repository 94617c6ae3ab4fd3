"""The database: its engine, its tables, and how arrays are packed into it."""
