"""What the ledger's tests run in other processes."""

import resource
import signal

import numpy as np

from riskbound.reusable import BudgetSpentError, ReusableHoldout

Y = np.arange(200) % 2


def guess(seed):
    return np.random.default_rng(seed).integers(2, size=len(Y))


def submit_each(path, seeds, pipe, *, start=None, most_bytes=None, dies_when_full=False):
    """Send (seed, query, is_repeat) for each answer as it is shown, and last any refusal."""
    if most_bytes is not None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if dies_when_full else signal.SIG_IGN)
    holdout = ReusableHoldout.open(path)
    if start is not None:
        start.wait()
    try:
        for seed in seeds:
            answer = holdout.submit(guess(seed), name=str(seed))
            pipe.send((seed, answer.query, answer.is_repeat))
    except (BudgetSpentError, OSError) as error:
        pipe.send(str(error))
