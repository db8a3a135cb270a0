def cancel(table, job):
    """An operator withdraws a job, whoever is running it."""
    return table.release(job)
