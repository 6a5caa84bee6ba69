"""Read and edit people's files, keeping their comments, encoding and line ends."""
