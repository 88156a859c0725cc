"""What users ask for: run a study, audit a benchmark, recommend a detector."""
