"""Workbooks. `workbook.scan_workbook` reads one sheet."""
