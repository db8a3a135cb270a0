"""Sales records and the daily digest."""
