"""The command line."""

import atexit
import gc
from collections.abc import Sequence

from honestfit.cli.stopping import stopping_plainly


def main(arguments: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # sifting the libraries' objects at exit would take a fifth of a short run
    with stopping_plainly():
        from honestfit.cli.running import run  # here, so that Ctrl-C during the imports is plain too

        return run(arguments)
