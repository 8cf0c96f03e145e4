//! `daybook feature`

use clap::Subcommand;
use daybook_client::{FeatureLevel, GetFeatureLevel, RaiseFeatureLevel};

use crate::context::Context;
use crate::failure::Failure;
use crate::output::Card;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Show the ledger's level, and the level that each node knows
    Show,
    /// Allow the events of a later level, for good; needs a human admin of every space
    Raise {
        /// The new level
        level: u32,
        /// Go ahead although a node knows less; it will stop serving each space that uses the new events
        #[arg(long)]
        force: bool,
    },
}

impl Verb {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self {
            Self::Show => context.read(GetFeatureLevel::default(), card).await,
            Self::Raise { level, force } => {
                context.write(RaiseFeatureLevel::builder().level(level).force(force).build(), card).await
            }
        }
    }
}

fn card(ledger: &FeatureLevel) -> Card {
    let card = Card::new(format!("the ledger is at feature level {}", ledger.level));
    ledger.nodes.iter().fold(card, |card, node| {
        card.value("node", format!("{} knows level {}", node.node, node.known_level))
    })
}
