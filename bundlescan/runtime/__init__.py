"""What a run needs from its machine: the cache, threads, worker processes and a deep stack."""
