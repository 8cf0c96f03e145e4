//! A store that gives up early. Most reads are over in less time than a hand-off to another thread takes, so each
//! is first tried where it is, and only one that turns out long starts again elsewhere.

use std::cell::Cell;
use std::ops::Range;

use daybook_rules::{Entries, Fault, Store};

/// About a page of twenty records.
const READS_MAX: usize = 96;
/// A value counts as one more read for each this many of its bytes.
const READ_BYTES: usize = 1024;

struct Brief<'a> {
    store: &'a dyn Store,
    reads: Cell<usize>,
}

/// What `read` gives, unless it reads too much. It must have no effect, since it may be cut short anywhere.
pub(crate) fn briefly<T>(store: &dyn Store, read: impl FnOnce(&dyn Store) -> T) -> Option<T> {
    let brief = Brief { store, reads: Cell::new(0) };
    Some(read(&brief)).filter(|_| brief.reads.get() <= READS_MAX)
}

impl Brief<'_> {
    fn count(&self, bytes: usize) -> Result<(), Fault> {
        self.reads.set(self.reads.get() + 1 + bytes / READ_BYTES);
        (self.reads.get() <= READS_MAX).then_some(()).ok_or_else(|| Fault::Store("the read is long".into()))
    }
}

impl Store for Brief<'_> {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        let value = self.store.get(key)?;
        self.count(value.as_ref().map_or(0, Vec::len)).map(|()| value)
    }

    fn scan(&self, range: Range<Vec<u8>>, reverse: bool) -> Entries<'_> {
        if let Err(fault) = self.count(0) {
            return Box::new(std::iter::once(Err(fault)));
        }
        Box::new(self.store.scan(range, reverse).map(|entry| {
            let entry = entry?;
            self.count(entry.1.len()).map(|()| entry)
        }))
    }
}

#[cfg(test)]
mod tests {
    use daybook_rules::MemoryStore;

    use super::*;

    #[test]
    fn a_long_read_gives_no_answer_even_if_it_ignores_the_fault() {
        let mut store = MemoryStore::default();
        store.write((0..200).map(|number| (vec![number], Some(Vec::new()))).collect());
        let count = |end| briefly(&store, |store| store.scan(vec![0]..vec![end], false).flatten().count());
        assert_eq!([count(20), count(200)], [Some(20), None]);
    }
}
