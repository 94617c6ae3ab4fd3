"""A module for each group of commands. Importing one registers them."""
