"""What reading refuses. Each limit sits above real use, and docs/log-formats.md states it."""

MAX_ROWS = 100_000_000
MAX_OPERATIONS = 100_000
MAX_NAMES_BEFORE_CLEANING = 1_000_000  # Rename rules may fold this many names under MAX_OPERATIONS.
MAX_NAME_LENGTH = 1_000
MAX_COLUMNS = 2_000
MAX_LINE_LENGTH = 32 * 2**20
MAX_NESTING = 100
MAX_FILES = 100_000
MAX_PACKING_DEPTH = 3  # Amplitude's gzip in a zip, zipped again for sending.
MAX_UNPACKED_BYTES = 50 * 2**30
MAX_WORKBOOK_BYTES = 2**30  # A sheet is held in memory whole.
MAX_SHEET_CELLS = 30_000_000

# Real logs pack 5 to 50 times. The ratio stops a bomb long before it reaches MAX_UNPACKED_BYTES.
MAX_PACKING_RATIO = 400
RATIO_APPLIES_FROM_BYTES = 128 * 2**20

# Past these, reading goes on and keeps less.
MAX_ATTRIBUTES = 40
MAX_ATTRIBUTE_VALUES = 100_000
MAX_REJECTIONS_KEPT = 100_000
