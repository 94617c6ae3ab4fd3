"""Runs: mining a dataset, and browsing, curating and rating what was found."""
