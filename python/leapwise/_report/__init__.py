"""One self-contained HTML page that tells a whole analysis."""

from leapwise._report.report import Report as Report
from leapwise._report.report import report as report
