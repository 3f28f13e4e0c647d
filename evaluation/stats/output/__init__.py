"""Results as files: figures, report, workbook, LaTeX and bundle."""
