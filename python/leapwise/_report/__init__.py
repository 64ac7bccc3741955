"""One self-contained HTML page that tells a whole analysis."""

from leapwise._report.page import page_html
from leapwise._report.report import Report, report
