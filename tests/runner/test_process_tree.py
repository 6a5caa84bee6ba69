import subprocess
import time

from harnez.core import platform
from harnez.runner import process_tree
from tests.runner.support import running


def test_what_a_command_starts_just_as_it_is_stopped_ends_too(harnez):
    script = "read _; sleep 99 & echo $!; wait"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", script], **pipes) as shell:
        tree = process_tree.ProcessTree(platform.process(shell.pid), lambda *_: False)

        def look_then_let_it_fork():
            found = tree.running()
            if not shell.stdin.closed:
                shell.stdin.close()
                shell.stdout.readline()
            return found

        assert process_tree._end(look_then_let_it_fork)
    assert running(harnez) == []


def test_a_process_that_ends_while_harnez_waits_for_the_processor_counts_as_gone():
    looks = iter([True, False])
    assert process_tree.wait_until_gone(lambda: time.sleep(0.3) or next(looks), 0.2)
