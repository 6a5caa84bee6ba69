"""Put harnez into a host's settings, and take it out again."""
