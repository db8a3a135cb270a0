"""A bounded pool of database connections."""
