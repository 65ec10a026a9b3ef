"""The benchmark. See docs/figures.md, or `python3 -m bench --help`."""
