//! The node's own views, as a [`Projection`] of admitted commits.

use daybook_api::ErasedEvent;
use daybook_events::{Commit, Event};

use crate::apply::Applier;
use crate::{Fault, Overlay, Projection, Stamp, run};

/// Every record with its past, its indexes and its timers.
pub struct Records;

/// A commit as admission hands it on. Its words are sealed, so no record can come to depend on them.
pub struct Stamped<'a> {
    pub commit: &'a Commit,
    pub stamp: &'a Stamp,
}

impl Projection<Stamped<'_>> for Records {
    const NAME: &'static str = "records";
    /// Raise this with any change to what [`fold`](crate::fold) stores.
    const VERSION: u32 = 6;

    fn apply(&self, Stamped { commit, stamp }: &Stamped, store: &mut Overlay) -> Result<(), Fault> {
        if commit.format != daybook_events::FORMAT {
            return Err(Fault::Unfit(format!("it has format {}", commit.format)));
        }
        let mut applier = Applier::new(store, &commit.space, stamp);
        run::wrote(&mut applier)?;
        for event in &commit.events {
            applier.apply(Event::decode(&event.body).map_err(|error| Fault::Unfit(error.to_string()))?)?;
        }
        let mut changes = applier.into_changes();
        store.changes.append(&mut changes);
        Ok(())
    }

    /// Records only refer to words, and applying the erasure's own commit has marked those.
    fn erased(&self, _: &ErasedEvent, _: &mut Overlay) -> Result<(), Fault> {
        Ok(())
    }
}
