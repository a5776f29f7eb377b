"""Remarks on a job in progress. The command line prints them all; Python, only the warnings."""

import logging

LOG = logging.getLogger("riskbound")
