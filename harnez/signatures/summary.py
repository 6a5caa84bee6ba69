"""Read an output without knowing its command."""

from harnez.signatures.output import read_output


def failure_summary(output: str) -> str | None:
    """Return the line that shows a failure, taking the output for that of a test run."""
    verdict = read_output({"masked": ["test"]}, output)
    return verdict.evidence if verdict and verdict.result == "failed" else None
