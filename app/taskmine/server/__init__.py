"""The web application, put together from its features."""
