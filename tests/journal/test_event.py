from contextlib import closing

from harnez.calls.event import Event
from harnez.shell.classify import CommandFacts
from harnez.store.connection import in_memory
from harnez.store.sql import column_types


def columns(table):
    with closing(in_memory()) as db:
        return set(column_types(db, table))


def test_the_events_table_has_a_column_for_each_field_and_no_other():
    assert columns("internal.events") == {"batch", *Event.__annotations__}


def test_each_fact_of_a_command_can_be_kept():
    # The masked steps are needed only while the output is read.
    facts = vars(CommandFacts()).keys() - {"masked_steps"}
    assert facts <= columns("internal.events")
