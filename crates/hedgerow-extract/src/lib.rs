//! What a tool call would touch, and how.
