"""The ten built-in detectors, and adapters for anyone else's."""
