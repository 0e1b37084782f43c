"""Side-by-side runs against peers. Start one from the checkout's root: `python -m benchmarks.NAME`."""
