//! `daybook hold`

use clap::Subcommand;
use daybook_client::{Hold, ListHolds, PlaceHold, ReleaseHold};

use super::erase::{Target, describe};
use crate::context::{Context, Paging};
use crate::failure::Failure;
use crate::output::{self, Card, Row};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Forbid the erasure of something, by retention too
    #[command(alias = "add")]
    Place {
        #[command(flatten)]
        target: Target,
        /// Why, such as a case's number
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List the holds in force, oldest first
    List {
        /// Also those that were released
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// Lift a hold, as a human
    Release {
        /// The hold
        id: String,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

impl Verb {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self {
            Self::Place { target, reason } => {
                let request = PlaceHold::builder().maybe_whole_space(target.whole_space(context)?);
                let request =
                    request.maybe_record(target.record).maybe_subject(target.subject).reason(reason);
                context
                    .write(request.build(), |hold| {
                        Card::new(format!("{} holds {}", hold.id, describe(&hold.selector)))
                    })
                    .await
            }
            Self::List { all, paging } => context.list(ListHolds::builder().all(all).build(), paging).await,
            Self::Release { id, reason } => {
                let request = ReleaseHold::builder().id(id).maybe_reason(reason).build();
                context.write(request, |hold| Card::new(format!("released {}", hold.id))).await
            }
        }
    }
}

impl Row for Hold {
    const HEADINGS: &[&str] = &["ID", "WHEN", "STATE", "OF", "REASON"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.id.clone(),
            output::short_time(self.recorded_at),
            if self.released.is_some() { "released" } else { "in force" }.into(),
            describe(&self.selector),
            self.reason.clone().unwrap_or_default(),
        ]
    }
}
