"""Files, frames and the catalogue to tables."""
