"""Times bundlescan beside its peers. Run `python -m benchmarks --help` in a checkout, on Linux."""
