"""Real servers, the worker and their official clients, for tests, the benchmark and the demo."""
