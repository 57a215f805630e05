"""Where the `sayso` command starts. A hook does not wait for the other commands to load."""

import gc
import os
import sys


def main() -> None:
    # Pydantic would search every installed package for plugins, which also see all that it checks.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        # The process is short-lived, and collecting would take a good part of its time.
        gc.disable()
        from sayso.cli import hook

        hook.run(arguments[1:])
        gc.freeze()
    else:
        from sayso.cli import app

        app.main()


if __name__ == "__main__":
    main()
