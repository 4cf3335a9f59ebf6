"""Speed and memory, as ratios within one run. Each module has a `measure()`."""
