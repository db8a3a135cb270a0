"""Tickets, their prerequisites and who works on them."""
