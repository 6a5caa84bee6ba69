"""What a hook tells the agent."""
