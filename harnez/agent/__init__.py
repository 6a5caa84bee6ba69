"""What runs inside an agent's turn: `exec`, `rate`, the hooks and their tips."""
