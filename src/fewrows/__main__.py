"""``python -m fewrows``, for where the ``fewrows`` script is not on the path."""

from fewrows.cli.app import main

if __name__ == "__main__":
    main()
