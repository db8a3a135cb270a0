def run(table, job, name, steps):
    """Run the job's steps for as long as this worker holds it."""
    owner = table.take(job, name)
    if owner is None:
        return False
    for step in steps:
        if not table.renew(job, owner):
            return False
        step()
    return table.release(job, owner)
