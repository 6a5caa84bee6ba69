"""Whether a real model follows the briefing, the tips and the message of a limit."""
