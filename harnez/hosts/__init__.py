"""One adapter a host: payloads and transcript lines in, sightings out."""
