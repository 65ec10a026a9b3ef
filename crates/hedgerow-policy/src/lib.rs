//! The policy format, the built-in rules and the engine.
