"""Read an error text: the line that tells what went wrong, and its class."""
