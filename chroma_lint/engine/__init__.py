"""Sources and settings in, findings out. Nothing here prints, or writes to a project."""
