//! Finds the workspace, loads its policy and chooses its catalog.
