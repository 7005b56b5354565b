"""The keys of `ColumnSchema.parse_hints`: a column name followed by one of these suffixes.

Keys and values are stored in `dataset.json`, so changing either needs a migration.
"""

# "." or ","
DECIMAL_MARK_SUFFIX = " decimal"
# "day-first", "month-first" or "year-first"
DATE_ORDER_SUFFIX = " dates"
# What small numbers in a time column count: spreadsheet "days" or "steps".
TIME_UNIT_SUFFIX = " counts"
# "empty": the column is not stored, because the first import had no value in it.
EMPTY_COLUMN_SUFFIX = " was"
# "event id": the user declared this type, so the column is a primary key.
DECLARED_ID_SUFFIX = " declared as"
# The direction of an amount without a DR or CR mark, if others have one: "debit" or "credit".
UNMARKED_AMOUNT_SUFFIX = " unmarked"

# A whole key: the currency of the parsed amounts.
CURRENCY_HINT = "amount currency"
