"""The report as one HTML file that fetches nothing, and its short form for a notebook."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from fewrows.core.description import describe_model
from fewrows.core.files import replacing
from fewrows.report.export import versions
from fewrows.report.findings import Findings
from fewrows.report.judgement import Judged
from fewrows.report.members import describe_members
from fewrows.report.methods import methods
from fewrows.report.overview import MAX_LISTED
from fewrows.report.results import development, results, subgroups_in_words
from fewrows.report.rivals import added_value, compared, names_of, rival_name
from fewrows.report.spectra import beside_spectra, describe_spectra
from fewrows.report.templating import SCREEN, Medium, common_names, templates
from fewrows.report.verdict import verdict_of
from fewrows.report.views import as_presented
from fewrows.report.wording import upper_first


def write_report(path: str | os.PathLike[str], found: Findings) -> None:
    page = render_report(found)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")


def render_report(found: Findings) -> str:
    return render("report.html", found, SCREEN)


def render(template: str, found: Findings, medium: Medium) -> str:
    """Fill a template that is made of the report's sections."""
    evaluation, model = found.evaluation, None if found.is_validation else found.model
    lead_name, lead = next(iter(found.models.items()), (found.model_name, None))
    spectra = describe_spectra(found)
    by_column = beside_spectra(found.shown, spectra)
    reported = by_column if evaluation and evaluation.judgement.is_useful else None
    names = common_names(found.outcome, found.targets, found.shown)
    return (
        templates()
        .get_template(template)
        .render(
            names | (_of_evaluation(evaluation) if evaluation else {}),
            MAX_LISTED=MAX_LISTED,
            medium=medium,
            unit=found.unit,
            found=found,
            context=found.context,
            title_of=found.codebook.title,
            data=found.overview,
            equation=found.equation,
            models=found.models,
            lead=lead,
            lead_name=lead_name,
            text=found.text_of(lead, medium=medium, model_name=lead_name),
            learned=lambda: [] if model is None else describe_members(model, found.X, found.y),
            spectra=spectra,
            by_column=by_column,
            development=list(development(found, medium.row)),
            subgroups_in_words=subgroups_in_words,
            methods=methods(found, shows_importance=reported is not None),
            results=results(found, reported, spectra),
            seed=evaluation.random_state if evaluation else getattr(model, "random_state", None),
            versions=versions(),
        )
    )


def render_for_notebook(evaluation: Judged, plots: Sequence[str] = ()) -> str:
    """Return the verdict and the scores, in markup that takes on the notebook's own style."""
    parts = evaluation.outcome, evaluation.y, as_presented(evaluation)
    names = common_names(*parts) | _of_evaluation(evaluation)
    return templates().get_template("notebook.html").render(names, plots=plots)


def render_saved_for_notebook(verdict: str, summary: pd.DataFrame) -> str:
    """Return as much of that as a folder's scores hold."""
    page = Markup('<div class="tex2jax_ignore mathjax_ignore"><p>{}</p>{}</div>')
    return str(page.format(verdict, Markup(summary.to_html(float_format="{:.3f}".format))))


def _of_evaluation(result: Judged) -> dict[str, Any]:
    names = {name: rival_name(as_presented(result), name) for name in result.baselines}
    titles = names | {result.outcome.baseline_names[0]: "guessing"}
    members = {member.name: member.title for member in describe_model(result.estimator).members}
    return {
        "verdict": verdict_of(result),
        "judgement": result.judgement,
        "model_name": names_of(result).model,
        "added_value": added_value,
        "compared": compared,
        "rival_names": names,
        "titles": {name: upper_first(title) for name, title in titles.items()},
        "member_titles": members,
    }
