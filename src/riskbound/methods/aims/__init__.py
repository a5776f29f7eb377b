"""The aims that a hold-out can certify: a file for each subclass of ``selection.aim.Aim``."""

from riskbound.methods.aims.coverage import Coverage
from riskbound.selection.aim import Aim


def make_aim(*, coverage: float | None = None) -> Aim | None:
    """Return the aim that the caller's arguments describe, if they describe one."""
    return None if coverage is None else Coverage(coverage)
