"""Run a command under a time limit, and stop it when the limit is reached."""
