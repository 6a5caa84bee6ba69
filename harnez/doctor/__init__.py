"""The checks of `harnez doctor`."""
