"""The study folder and exports."""
