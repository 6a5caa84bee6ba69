from hypothesis import given
from hypothesis import strategies as st

from harnez.core.phrases import TEXTS_BEFORE_AUTOMATON, Phrases

LETTERS = "ab .(\\\né"


@given(st.lists(st.text(LETTERS, min_size=1, max_size=4), min_size=1), st.text(LETTERS + "\udc80"))
def test_the_first_text_and_a_late_one_give_all_phrases_in_their_order(wanted, text):
    phrases = Phrases(wanted)
    expected = [phrase for phrase in dict.fromkeys(wanted) if phrase in text]
    answers = [phrases.found_in(text) for _ in range(TEXTS_BEFORE_AUTOMATON + 2)]
    assert answers == [expected] * len(answers)
