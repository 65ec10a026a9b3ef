#![cfg(test)]

mod fixtures;
mod loading;
mod operators;
mod properties;
mod verdicts;
