"""`python -m tendon_wbc` is the command `tendon`, on a chosen interpreter."""

import sys

from tendon_wbc.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
