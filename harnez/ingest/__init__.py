"""Read the journal and the hosts' transcripts into the database."""
