import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.shell.markers import markers_in, markers_in_text
from harnez.shell.parse import from_argv, parse


def limits(text):
    return [value for _, value in markers_in_text(text).limits]


@pytest.mark.parametrize(
    "text",
    [
        "HTO=5m make",
        "cd d && HTO=5m make | tail",
        "env HTO=5m make",
        "env -u X A=1 'HTO=5m' make",
        'HTO="5m" make',
        "A=1 HTO='5m' B=2 make",
        "export HTO=5m; make",
        "HTO=5m; make",
        "time HTO=5m make",
        "(HTO=5m make)",
        "if true; then HTO=5m make; fi",
        "é=1; echo é | HTO=5m make",
        "bash -c 'HTO=5m make'",
        "zsh -o pipefail -lc 'cd d; HTO=5m make'",
        "cat <<EOF | HTO=5m make\nHTO=1s\nEOF",
    ],
)
def test_a_marker_counts_where_a_shell_sees_an_assignment(text):
    assert limits(text) == ["5m"]


@pytest.mark.parametrize(
    "text",
    [
        'echo "HTO=1s"',
        "echo HTO=1s",
        "make HTO=1s",
        "env make HTO=1s",
        "grep HARNEZ_EXPECT_FAILURE=1 notes.txt",
        "make # HTO=1s",
        "cat <<EOF\nHTO=1s make\nEOF",
        "echo 'a; HTO=1s make'",
        "HTO=$T make",
        'HTO="$T" make',
        "HTO=$(touch x) ls",
        "HTO=`echo 5` ls",
        "XHTO=1s make",
        "'HTO=1s' make",
        "python -c 'HTO=1'",
        "bash script.sh 'HTO=1s make'",
        "HARNEZ_EXPECT_FAILURE=0 make",
    ],
)
def test_text_that_only_looks_like_a_marker_is_none(text):
    markers = markers_in_text(text)
    assert (markers.limits, markers.expected) == ([], False)


def test_markers_are_found_in_plain_arguments_too():
    markers = markers_in([from_argv(["HARNEZ_EXPECT_FAILURE=1", "env", "HTO=9", "echo", "HTO=1"])])
    assert (markers.limits, markers.expected) == ([("HTO", "9")], True)


_FORMS = [
    "HTO={n} probe",
    'A=b HTO="{n}" probe x',
    "HTO='{n}' probe >/dev/null",
    "( HTO={n} probe )",
    "{{ HTO={n} probe; }}",
    "for i in 1; do HTO={n} probe; done",
    "{{ ! HTO={n} probe; }}",
    "probe HTO={n}",
    "probe 'x; HTO={n} probe'",
    'probe "HTO={n} probe"',
    "probe \\; HTO={n} probe",
    "{{ probe # HTO={n} probe\n}}",
    "{{ probe <<EOF\nHTO={n} probe\nEOF\n}}",
    "probe <<< HTO={n}",
    "XHTO={n} probe",
]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from(_FORMS), st.sampled_from(";|\n")), min_size=1, max_size=5)
)
def test_markers_are_found_exactly_where_bash_assigns(harnez, steps):
    parts = [f"{form.format(n=n + 1)} {joint} " for n, (form, joint) in enumerate(steps)]
    script = "".join(parts) + "probe"
    done = harnez.call("bash", "-c", f'probe() {{ echo "${{HTO-}}" >&2; }}\n{script}')
    assert done.returncode == 0
    assert sorted(limits(script)) == sorted(done.stderr.split())


@given(st.text(alphabet="HTO=5 '\"$`\\(){}<>|&;#\nEF\ud800é", max_size=30))
def test_no_text_breaks_the_parser(text):
    assert all(name == "HTO" for name, _ in markers_in_text(f"HTO={text}").limits)


@pytest.mark.parametrize("unit", ["cat x | ", "a=(", "<<a\n"])
def test_of_a_huge_command_only_the_ends_are_parsed_and_its_marker_still_counts(unit):
    command = f"HTO=5m make; {unit * 15_000}cat"
    script = parse(command)
    assert len(script.commands) < 1000
    assert not script.is_sound
    assert markers_in_text(command).limits == [("HTO", "5m")]


def test_a_long_heredoc_does_not_make_a_command_huge():
    assert parse("HTO=5m python - <<'EOF'\n" + "print(1)\n" * 10_000 + "EOF").is_sound
