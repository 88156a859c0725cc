"""Speed and memory measurements, and the scripts behind the figures in the docs."""
