"""The command line: thin click commands over the other packages."""
