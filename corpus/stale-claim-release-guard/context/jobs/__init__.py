"""Hands jobs to worker threads."""
