"""What may support a number: the texts that the agent was given, and the tables in them."""
