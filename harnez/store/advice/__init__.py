"""What to change so that a project's recurring failures stop. No model is involved."""

from harnez.store.advice.causes import NO_CURE
from harnez.store.advice.lines import MAX_AGE_DAYS, Advice, advice_for

__all__ = ["MAX_AGE_DAYS", "NO_CURE", "Advice", "advice_for"]
