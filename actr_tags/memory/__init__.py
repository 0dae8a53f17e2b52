"""ACT-R's declarative memory: chunks, traces, activation and retrieval. Knows nothing of tags."""
