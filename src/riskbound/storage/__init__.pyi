from .folder import check_destination, write_folder
from .run import Run, load_run
from .run_files import load_certificate, save_certificate

__all__ = [
    "Run",
    "check_destination",
    "load_certificate",
    "load_run",
    "save_certificate",
    "write_folder",
]
