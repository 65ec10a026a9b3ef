#![cfg(test)]

mod fixtures;
mod loading;
mod mistakes;
mod operators;
mod properties;
mod verdicts;
