"""Take calls and ratings beyond one machine."""
