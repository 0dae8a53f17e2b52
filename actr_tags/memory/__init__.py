"""ACT-R's declarative memory: chunks, traces, activation and retrieval, independent of tags."""
