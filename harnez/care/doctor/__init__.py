"""The checks of `harnez doctor` that are about the store and what reaches it."""
