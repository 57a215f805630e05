"""Upper bounds on input, as docs/limits.md lists them. Lengths are in characters."""

MIB = 2**20

# What is written.
TEXT = 1_000_000
DOCUMENT = 10_000_000
BODY = 50_000
SUMMARY = 2_000
SOURCE = 2_000
TITLE = 500
ENTITY = 300
NAME = 200
JSON_LENGTH = 100_000
JSON_DEPTH = 32
# Python can be told to spell no longer integer than this, and other languages read far less.
DIGITS = 640
COUNTER = 2**53
TAGS = 100
GRANTS = 100
POINTS = 100
PARENTS = 1_000
BATCH = 100_000
RULES = 1_000
LINKS = 2_000

# What is asked.
QUERY = 20_000
FILTER_VALUES = 1_000
PAGE = 1_000
TRAVERSAL_DEPTH = 10
RELATIONS = 10_000
MENTIONS = 5_000
WAIT_SECONDS = 60

# Files. A record has room for the longest document, with each character as an escape.
FILE_BYTES = 100 * MIB
RECORD = 64_000_000
JSON_VALUES = 5_000_000
# Parsers take up to a kilobyte of memory for each.
MARKUP_TAGS = 2_000_000
PDF_PAGES = 10_000
FRONT_MATTER = JSON_LENGTH

# Text shrinks to a fifth or a tenth. A file that is made to fill a disk does far better.
UNPACKED_BYTES = 256 * MIB
EXPANSION = 100
