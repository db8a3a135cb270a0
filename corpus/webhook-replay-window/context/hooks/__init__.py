"""Receives signed deliveries from the warehouse."""
