"""Whether the model works in each subgroup, in words."""

from collections.abc import Iterator

from fewrows.report.judgement import Judged
from fewrows.report.rivals import names_of
from fewrows.report.wording import listed, upper_first

_FINDINGS = {
    "ahead": "{model} did clearly better than chance in {names}.",
    "unknown": "{model} was not shown to do better than chance in {names}.",
    None: "There were too few outcomes to judge it in {names}.",
}


def in_words(result: Judged) -> Iterator[str]:
    verdicts, model = result.judgement.subgroups, upper_first(names_of(result).model)
    for standing, sentence in _FINDINGS.items():
        names = [name_of(result, *key) for key, found in verdicts.items() if found == standing]
        if names:
            which = "every subgroup" if len(names) == len(verdicts) else listed(names, 8)
            which = which if standing != "unknown" else which.replace("every sub", "any sub", 1)
            yield sentence.format(model=model, names=which)


def name_of(result: Judged, column: str, level: str) -> str:
    return f"{result.codebook.title(column)} “{level}”"
