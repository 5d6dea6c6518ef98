import pytest

from loopwright.ecosystems.commands import Command, commands_in

CALLER = Command((), "ci.yml", env={"ARGS": "-a  -b", "NAME": "x; rm y", "EMPTY": ""})


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("a 'b c' && d | e; f\r\ng \\\r\n  h # i", ["a 'b c'", "d", "e", "f", "g h"]),
        ("sudo env A=1 a > out 2>&1", ["a"]),
        ("a || true\nb", ["true", "b"]),
        ("cat <<'EOF' > file\npytest\nEOF\nb", ["cat", "b"]),
        ('a $ARGS "$NAME" $EMPTY ${UNSET:-c}', ["a -a -b 'x; rm y' c"]),
        ("a $(b (c)) `d` -k $UNSET --cov=$UNSET e", ["a e"]),
        ('a "$PWD/b" "${HOME}/c"', ['a "$PWD/b" "$HOME/c"']),
        ("$UNSET a", []),
        ("a 'unclosed", ["a unclosed"]),
    ],
)
def test_a_script_gives_commands_that_run_nothing_else(script, commands):
    assert [command.text for command in commands_in(script, CALLER)] == commands


def test_a_command_knows_its_folder_its_variables_and_what_it_lost():
    first, second = commands_in("cd src && export A=1\nB=$A one $UNSET\ncd ..; two", Command((), ""))
    assert (first.cwd, first.env, first.is_whole) == ("src", {"A": "1", "B": "1"}, False)
    assert (second.cwd, second.env, second.is_whole) == (".", {"A": "1"}, True)
