"""Commands as a user would type them."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterable


def command_line(words: Iterable[str]) -> str:
    """Join the words into a line that this system's shell splits into the same words."""
    return " ".join(map(_windows_word if sys.platform == "win32" else shlex.quote, words))


def _windows_word(word: str) -> str:
    """Use double quotes, which both cmd.exe and PowerShell remove."""
    if re.fullmatch(r"[\w+:./\\-]+", word):
        return word
    # list2cmdline knows how to escape, but quotes only a word that has a space.
    return '"' + subprocess.list2cmdline([f" {word}"])[2:]
