//! The catalog through its public interface, on the example catalog and on small made-up ones.

#[cfg(test)]
mod facts;
#[cfg(test)]
mod fixture;
#[cfg(test)]
mod import;
#[cfg(test)]
mod inventory;
#[cfg(test)]
mod limits;
#[cfg(test)]
mod lineage;
#[cfg(test)]
mod patterns;
#[cfg(test)]
mod repairs;
mod resolution;
#[cfg(test)]
mod support;
