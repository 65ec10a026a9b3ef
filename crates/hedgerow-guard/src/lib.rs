//! Judges a tool call within a deadline, and answers the agent's host.
