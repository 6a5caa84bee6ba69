import pytest
import tree_sitter_bash
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from tree_sitter import Language, Parser

from harnez.redact import redact
from tests.redact.samples import PLACED_SAMPLES, RANDOM_SAMPLES, fill
from tests.redact.test_non_secrets import LOOKALIKES, ORDINARY
from tests.redact.test_secrets import MARKED, unmarked

PARSER = Parser(Language(tree_sitter_bash.language()))
STRUCTURE = {
    *("command", "pipeline", "list", "subshell", "command_substitution", "variable_assignment"),
    *("file_redirect", "heredoc_redirect", "herestring_redirect", "string", "raw_string"),
    *("test_command", ";", "&", "&&", "||", "|"),
}
SAMPLES = [*(fill(sample)[0] for sample in PLACED_SAMPLES), *map(unmarked, MARKED)]
SAMPLES += [f"app {fill(sample)[0]}" for sample in RANDOM_SAMPLES]
PIECES = [
    *("password", "API_KEY", "--token ", "mysql -p", "curl -u a:", "Cookie: a", "://a:", "@"),
    *("=", ": ", " ", "'", '"', "\\", "\n", ";", "|", "&", "$(", ")", "${", "}", "`", ",", "#"),
    *("<<E\n", "\nE\n", "$X", "abc", "k3j4h5g6f7d8", "[REDACTED]", "]", "\x1b[1m", "é"),
    *("Summer2024!", "hunter2", "login ", "add_user ", "-u a -p "),
    fill(RANDOM_SAMPLES[0])[0],
]
soup = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def shape(command):
    """Return the tree of commands, operators and quotes, or None if it does not parse."""

    def walk(node):
        inner = [part for child in node.children for part in walk(child)]
        return [(node.type, inner)] if node.type in STRUCTURE else inner

    root = PARSER.parse(command.encode()).root_node
    return None if root.has_error else walk(root)


# The samples of several lines are files, whose secrets a shell would take for programs' names.
COMMANDS = [text for text in (*SAMPLES, *LOOKALIKES, *ORDINARY) if "\n" not in text and shape(text)]
# A lone word may be a line of .pgpass or .npmrc, where `;` and `&&` are part of the password.
WITH_ARGUMENTS = [text for text in COMMANDS if " " in text]


@pytest.mark.parametrize("patterns", [(), ("[a-c]+ .{0,9}",)])
@settings(max_examples=400)
@given(text=soup | st.text())
def test_redacting_twice_is_redacting_once(text, patterns):
    once = redact(text, patterns)
    assert redact(once, patterns) == once


def test_each_sample_keeps_its_shape():
    assert [command for command in COMMANDS if shape(redact(command)) != shape(command)] == []


@settings(max_examples=400)
@given(
    commands=st.lists(st.sampled_from(WITH_ARGUMENTS), min_size=2, max_size=3),
    operator=st.sampled_from([" && ", "&&", "; ", ";", " | ", "|", "\n", " || ", " & "]),
    around=st.sampled_from(["{}", "({})", "echo $({})", 'echo "$({})"', "cat <<E\nit's\nE\n{}"]),
)
def test_a_compound_command_keeps_its_shape(commands, operator, around):
    command = around.format(operator.join(commands))
    assume(shape(command))
    assert shape(redact(command)) == shape(command)


@settings(max_examples=300)
@given(
    parts=st.lists(st.text(" ;&|<>()#!*,:=@", min_size=1, max_size=3), max_size=3),
    quote=st.sampled_from("'\""),
    form=st.sampled_from(
        ["API_KEY={} make", "a --password {} | b", "mysql -p{};b", "sshpass -p {} b"]
    ),
)
def test_a_quoted_password_is_masked_whatever_it_holds(parts, quote, form):
    secret = "Zq".join(["", *parts, ""])
    assert redact(form.format(quote + secret + quote)) == form.format(f"{quote}[REDACTED]{quote}")
