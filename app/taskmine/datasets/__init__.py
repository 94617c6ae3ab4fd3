"""Imported logs."""
