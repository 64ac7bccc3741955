"""The command's work, in order: read, search, save, report, predict and print."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace

from leapwise._analysis import Analysis
from leapwise._average import AveragedModel, is_saved_average, load_average
from leapwise._command.files import FileTable, read_file
from leapwise._command.outcome import CommandResult
from leapwise._command.predicting import as_csv, inputs_of, predict, scale_of, subject_of
from leapwise._command.preparing import analysis_of, read_source, reading_of
from leapwise._command.record import as_json
from leapwise._command.source import Source
from leapwise._command.tables import as_tables
from leapwise._report import page_html
from leapwise._results import Model, back_transform_for, load_model
from leapwise._support import SearchTooLarge, counted, optional_module, write_atomically


def run(given: Namespace) -> None:
    outcome = CommandResult(given.level)
    csv_on_stdout = given.predict is not None and given.output is None and not given.json
    try:
        _work(given, outcome)
        outcome.status = "complete"
    except KeyboardInterrupt:
        outcome.status = "interrupted"
        raise
    except SearchTooLarge:
        outcome.status = "too_large"
        raise
    finally:
        if outcome.results or outcome.status == "complete":
            first_look = given.argv == ["--example"]
            text = (
                as_json(outcome)
                if given.json
                else as_tables(outcome, first_look=first_look, full=given.full)
            )
            print(text, file=sys.stderr if csv_on_stdout else sys.stdout, flush=True)


def _work(given: Namespace, outcome: CommandResult) -> None:
    # Whatever can fail at once does so before a search that may be long.
    if given.report is not None:
        optional_module("matplotlib", "plot")
    if given.model is not None:
        model = _load(given.model, outcome)
        coding, terms = inputs_of(model)
        new = _read_new(given, coding.sources(terms))
    else:
        outcome.source = source = read_source(given)
        new = _read_new(given, source.columns)
        outcome.analysis = analysis = analysis_of(given, source)
        robust = analysis.settings.errors
        if given.scale == "response":
            back_transform_for(analysis.design().coding, given.scale)
        try:
            model = analysis.run()
        finally:
            outcome.model = None if robust else analysis.model  # never with other errors than asked
        if robust:
            outcome.robust_summary = model.summary(**analysis.rows, **robust, level=given.level)
            outcome.model = model
        if analysis.average is not None:
            model = analysis.average.averaged
        if given.save is not None:
            model.save(given.save)
            outcome.written.append(f"Wrote the {'averaged ' * given.average}model to {given.save}")
        if given.report is not None:
            _write_report(given, analysis, source)
            outcome.written.append(f"Wrote the report to {given.report}")
    if new is not None:
        _write_predictions(given, outcome, model, new)


def _load(path: str, outcome: CommandResult) -> Model | AveragedModel:
    try:
        outcome.model = load_model(path)
    except ValueError:
        if not is_saved_average(path):
            raise
        outcome.loaded_average = load_average(path)
        return outcome.loaded_average
    return outcome.model


def _read_new(given: Namespace, wanted: Iterable[str]) -> FileTable | None:
    if given.predict is None:
        return None
    how = replace(reading_of(given, wanted), verbatim=None)
    if given.file is not None:
        how = replace(how, header=None, sheet=None)
    return read_file(given.predict, how)


def _write_report(given: Namespace, analysis: Analysis, source: Source) -> None:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    call, how = join(["leapwise", *given.argv]), "Run this in the same folder, on the same data."
    text = page_html(analysis, given.level, None, call, how, source.describe())
    write_atomically(given.report, text.encode())


def _write_predictions(
    given: Namespace, outcome: CommandResult, model: Model | AveragedModel, new: FileTable
) -> None:
    scale, unseen = scale_of(model, given.scale), given.unseen or "error"
    predictions = predict(model, new, given.interval, given.level, scale=scale, unseen=unseen)
    outcome.predictions, outcome.predicted = predictions, subject_of(inputs_of(model)[0], scale)
    rows = counted(len(predictions), "row")
    said = f"Predicted {outcome.predicted} for {rows} of {new.described}"
    said += " by the average of the models" * isinstance(model, AveragedModel)
    if given.output is not None:
        text = as_csv(new, predictions)
        # Excel reads UTF-8 only after a byte-order mark.
        write_atomically(given.output, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
        said += f", and wrote them to {given.output}"
    elif not given.json:
        sys.stdout.buffer.write(as_csv(new, predictions).encode())
        sys.stdout.buffer.flush()
    outcome.written.append(said)
    if blank := int(predictions["fit"].isna().sum()):
        lacking = "a value" + " or of a known level" * (unseen == "nan")
        outcome.written.append(f"No prediction for {counted(blank, 'row')}, for want of {lacking}")
