//! Lists of dataset ids in rising order, stored as the gaps between them, seven bits to a byte.
//! A zero byte begins a later part of the list, whose first gap counts from 0 again.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, params};

/// Some catalogs have millions of different column names.
const MOST_BYTES_HELD: usize = 32 << 20;
const BYTES_FOR_A_LIST: usize = 160;

#[derive(Default)]
struct Postings {
    bytes: Vec<u8>,
    last: u32,
}

impl Postings {
    /// Ids start at 1. Adding the latest one again does nothing.
    fn add(&mut self, id: u32) {
        let mut gap = id.saturating_sub(self.last);
        self.last = id;
        while gap > 0 {
            let more = if gap > 0x7F { 0x80 } else { 0 };
            self.bytes.push((gap & 0x7F) as u8 | more);
            gap >>= 7;
        }
    }
}

pub(super) fn ids(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let ids = bytes.split_inclusive(|byte| byte & 0x80 == 0).scan(0_u32, |id, gap| {
        let gap = gap.iter().rev().fold(0, |sum, byte| sum << 7 | u32::from(byte & 0x7F));
        *id = if gap == 0 { 0 } else { id.wrapping_add(gap) };
        Some(*id)
    });
    ids.filter(|id| *id > 0)
}

/// Fills the `postings` table from ids that come in rising order.
pub(super) struct Collector<'a> {
    connection: &'a Connection,
    lists: HashMap<String, Postings>,
    held: usize,
    last: u32,
}

impl<'a> Collector<'a> {
    pub(super) fn new(connection: &'a Connection) -> Self {
        Self { connection, lists: HashMap::new(), held: 0, last: 0 }
    }

    pub(super) fn add(&mut self, feature: &str, id: u32) -> rusqlite::Result<()> {
        if std::mem::replace(&mut self.last, id) != id && self.held > MOST_BYTES_HELD {
            self.flush()?;
        }
        self.held += 2;
        match self.lists.get_mut(feature) {
            Some(list) => list.add(id),
            None => {
                self.held += BYTES_FOR_A_LIST + feature.len();
                self.lists.entry(feature.to_owned()).or_default().add(id);
            }
        }
        Ok(())
    }

    pub(super) fn flush(&mut self) -> rusqlite::Result<()> {
        let mut append = self.connection.prepare(
            "INSERT INTO postings VALUES (?1, ?2)
             ON CONFLICT DO UPDATE SET ids = CAST(ids || x'00' || ?2 AS BLOB)",
        )?;
        self.held = 0;
        let mut lists = self.lists.drain().sorted_unstable_by(|a, b| a.0.cmp(&b.0));
        lists.try_for_each(|(feature, list)| append.execute(params![feature, list.bytes]).map(drop))
    }
}

/// Puts one id into a stored list, or takes it out.
pub(super) fn set_member(
    connection: &Connection,
    feature: &str,
    id: u32,
    is_member: bool,
) -> rusqlite::Result<()> {
    let take = "DELETE FROM postings WHERE feature = ?1 RETURNING ids";
    let stored: Option<Vec<u8>> =
        connection.query_row(take, [feature], |row| row.get(0)).optional()?;
    let others = ids(stored.as_deref().unwrap_or_default()).filter(|other| *other != id);
    let mut collector = Collector::new(connection);
    for id in BTreeSet::from_iter(others.chain(is_member.then_some(id))) {
        collector.add(feature, id)?;
    }
    collector.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_come_back_once_each_however_often_the_list_was_written() {
        let connection = Connection::open_in_memory().unwrap();
        crate::store::lay_out(&connection).unwrap();
        let mut collector = Collector::new(&connection);
        for part in [&[1, 1, 128][..], &[256, 16_640], &[u32::MAX]] {
            part.iter().for_each(|id| collector.add("a", *id).unwrap());
            collector.flush().unwrap();
        }
        let stored = || {
            let row = connection.query_row("SELECT ids FROM postings", [], |row| row.get(0));
            let bytes: Vec<u8> = row.unwrap();
            Vec::from_iter(ids(&bytes))
        };
        assert_eq!(stored(), [1, 128, 256, 16_640, u32::MAX]);
        set_member(&connection, "a", 128, false).unwrap();
        set_member(&connection, "a", 300, true).unwrap();
        assert_eq!(stored(), [1, 256, 300, 16_640, u32::MAX]);
    }
}
