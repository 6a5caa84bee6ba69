from harnez.failures import signatures


def sign(program, error, exit_code=1, timed_out=False):
    """Sign the failure of a program that was run by itself."""
    return signatures.sign(
        signatures.FailedCall("Bash", program, None, error, exit_code, timed_out)
    )
