"""Streamlit's command, but a fit goes on for as long as the working folder has a file named `hold`.

Real work is long on one machine and short on the next, so a test of Stop cannot count on it.
"""

import time
from pathlib import Path

from streamlit.web.cli import main

from psycore.core import progress

tick = progress.tick


def held_tick():
    tick()
    while Path("hold").exists():
        time.sleep(0.05)
        tick()


if __name__ == "__main__":
    progress.tick = held_tick
    main()
