"""Results as people read them: tables, plots and a self-contained page.

Matplotlib loads with `manyarms.report.plots`, so that printing a table stays quick.
"""
