"""Named columns from a CSV or xlsx file, as people save them.

table = read_table(path, {"exam": ["exam id"], "reference": []}, optional={"note": []})
table.texts("exam"), table.decimals("reference")
"""

from analysis.tables.table import Table, read_table

__all__ = ["Table", "read_table"]
