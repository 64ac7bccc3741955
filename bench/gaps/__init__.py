"""Times every public path beside the work that it has to do."""
