"""What every feature's pages and REST routes are built from."""
