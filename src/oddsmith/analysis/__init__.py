"""Results to findings: acceptance, the papers' models and rankings."""
