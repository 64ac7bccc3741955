"""One self-contained HTML page that tells a whole analysis."""

from leapwise._report.report import REPEATS, SECONDS, Report, page_of, report
