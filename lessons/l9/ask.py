"""Ask the harness one question. Usage: ask.py DSH_PROGRAM PROMPT"""

import sys

from deepseek_harness import DeepSeekHarness


def ask(program: str, prompt: str) -> str:
    """Run one turn and return its answer."""
    with DeepSeekHarness(dsh_bin=program) as harness:
        # TODO: run the prompt in place of this line, and return the answer if the turn completed.
        harness.start()
    return f"Nobody was asked: {prompt}"


if __name__ == "__main__":
    print(ask(sys.argv[1], sys.argv[2]))
