"""Where the records are. Standard library only, so that the linter starts fast."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_SHIPPED = _PACKAGE / "errors_db"

# A wheel carries the records inside the package; an editable install reads the checkout's.
RECORDS_DIR = _SHIPPED if _SHIPPED.is_dir() else _PACKAGE.parent / "errors_db"
SCHEMA_FILE = RECORDS_DIR / "schema" / "record.schema.json"
