"""Ask the harness one question. Usage: ask.py DSH_PROGRAM PROMPT"""

import sys

from deepseek_harness import DeepSeekHarness


def ask(program: str, prompt: str) -> str:
    """Run one turn and return its answer."""
    with DeepSeekHarness(dsh_bin=program) as harness:
        result = harness.run(prompt)
    if result.finish_reason != "completed":
        sys.exit(f"the turn ended as {result.finish_reason}")
    return result.final_response


if __name__ == "__main__":
    print(ask(sys.argv[1], sys.argv[2]))
