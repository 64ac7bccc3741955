"""Tables read from files, and what each of their columns holds."""

from leapwise._command.files.columns import ReadColumn, interpret
from leapwise._command.files.formats import read_file, table_of_frame
from leapwise._command.files.table import FileTable, ReadingOptions, written
