"""The page: its summary, and its sections in order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from leapwise._analysis import Analysis
from leapwise._display import Description
from leapwise._report.accuracy import accuracy, cards
from leapwise._report.cautions import cautions
from leapwise._report.choosing import choosing
from leapwise._report.findings import Findings
from leapwise._report.markup import Html, bullets, escaped, joined, paragraph, tag
from leapwise._report.overview import overview
from leapwise._report.predictors import predictors
from leapwise._report.sureness import GRADES, Sureness, sureness_of
from leapwise._report.technical import technical
from leapwise._report.wording import event_of, fixed_effects_of, series
from leapwise._support import counted

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_NAMED = 6  # terms in the first sentence


def page_html(
    analysis: Analysis,
    level: float,
    title: str | None,
    call: str,
    how_to_call: str,
    source: Description | None = None,
) -> str:
    """`source` says how the file was read."""
    findings = Findings(analysis, level)
    sure = sureness_of(findings)
    sections: dict[str, Iterable[str]] = {
        "The model": predictors(findings, sure),
        "How well it predicts": accuracy(findings),
        "The data": overview(findings, source),
        "How it was chosen": choosing(findings),
        "Technical details": technical(findings, call, how_to_call),
    }
    links = " ".join(f'<a href="#s{i}">{name}</a>' for i, name in enumerate(sections))
    body = "\n".join(
        f'<section id="s{i}"><h2>{name}</h2>\n{joined(parts)}</section>'
        for i, (name, parts) in enumerate(sections.items())
    )
    title = escaped(title or f"What predicts {findings.response}")
    style = Path(__file__).with_name("style.css").read_text("utf-8")
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{title}</h1>
{joined(_summary(findings, sure))}
<nav>{links}</nav></header>
{body}
</body>
</html>
""".encode(errors="backslashreplace").decode()  # a file's name may hold lone surrogates


def _summary(findings: Findings, sure: Mapping[int, Sureness]) -> Iterator[Html]:
    yield paragraph(*_lead(findings), kind="lead")
    boxes = [
        tag("div", tag("span", heading), tag("strong", value), tag("small", remark))
        for heading, value, remark in (*cards(findings), *_sureness_card(sure))
    ]
    yield tag("div", *boxes, kind="cards")
    if warnings := bullets(cautions(findings)):
        yield tag("div", tag("strong", "Before you rely on it"), warnings, kind="caution")


def _lead(findings: Findings) -> Iterator[str]:
    model, problem = findings.model, findings.problem
    names = findings.names(each.term for each in findings.effects)
    used = series(names) if names else "no predictor"
    if len(names) > _MOST_NAMED:
        used = f"{len(names):,} predictors, chiefly {series(names[: _MOST_NAMED - 2])}"
    if model.family == "binomial":
        yield f"The model gives the probability that {event_of(model)}. It uses {used}."
    else:
        yield f"The model predicts {findings.response} from {used}."
    if levels := fixed_effects_of(model):
        yield f"It also has a separate baseline for {levels}."
    rows = counted(model.n, "row")
    if model.selected and not problem.searched:
        candidates = counted(len(problem.terms.names), "candidate")
        yield f"It was chosen from {candidates}, on {rows} of data."
    else:
        yield f"It was fitted on {rows} of data."


def _sureness_card(sure: Mapping[int, Sureness]) -> Iterator[tuple[str, str, str]]:
    grades = Counter(each.grade for each in sure.values())
    if any(grades[grade] for grade in GRADES):
        rated = [f"{grades[grade]:,} {grade}" for grade in GRADES if grades[grade]]
        remark = f"The table below rates {series(rated)}."
        yield "Predictors to be sure of", f"{grades[GRADES[0]]:,} of {len(sure):,}", remark
