"""Customers and their addresses, in SQLite."""
