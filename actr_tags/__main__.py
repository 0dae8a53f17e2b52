"""`python -m actr_tags`."""

from actr_tags.cli import run

if __name__ == "__main__":
    run()
