"""Findings as HTML, LaTeX, CSV and figures."""
