"""The peer's replay: a PyACTUp memory per user retrieves one tag per post, and scores nothing.

python benchmarks/pyactup_replay.py DATA
"""

import sys
from collections import defaultdict

import pyactup

import actr_tags as at


def main(source: str) -> None:
    memories: dict[str, pyactup.Memory] = defaultdict(
        lambda: pyactup.Memory(decay=0.5, noise=0, temperature=1, threshold=None)
    )
    posts = at.read(source)
    start = posts.time.min()
    for post in posts.take(posts.time_order()):
        memory = memories[post.user]
        memory.advance(post.time - start - memory.time)
        with memory.current_time:
            memory.advance(1)  # the thesis' offset; PyACTUp refuses a lag of 0
            memory.retrieve()
        for tag in post.tags:
            memory.learn({"tag": tag})


if __name__ == "__main__":
    main(sys.argv[1])
