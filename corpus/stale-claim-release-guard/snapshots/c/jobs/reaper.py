import logging

from .claims import ANYONE

log = logging.getLogger(__name__)


def sweep(table, save_logs):
    """Free the lapsed jobs, and return them for the scheduler to offer again.

    `save_logs(job)` uploads a copy of the job's output. It is slow and safe to repeat.
    """
    freed = []
    for claim in table.expired():
        if table.get(claim.job) != claim:
            continue
        try:
            save_logs(claim.job)
        except Exception:
            log.warning("keeping %s until its logs are saved", claim.job, exc_info=True)
            continue
        if table.release(claim.job, claim.owner or ANYONE):
            freed.append(claim.job)
    return freed
