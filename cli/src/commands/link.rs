//! `daybook link`

use clap::Subcommand;
use daybook_client::{AddLink, Direction, Link, ListLinks, RemoveLink};

use crate::context::{Context, Paging};
use crate::failure::Failure;
use crate::input::word;
use crate::output::{self, Card, Row};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Link two records
    Add {
        /// A record's id
        from: String,
        /// Any name, such as `supports` or `derived_from`
        r#type: String,
        /// Another record's id
        to: String,
    },
    /// Remove a link
    Remove {
        /// The link
        id: String,
    },
    /// List a record's links, both ways, oldest first
    List {
        /// The record
        id: String,
        /// Only links from it, or to it
        #[arg(long, value_parser = word::<Direction>(Direction::WORDS))]
        direction: Option<Direction>,
        /// Only of this type
        #[arg(long)]
        r#type: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
}

impl Verb {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self {
            Self::Add { from, r#type, to } => {
                context.write(AddLink::builder().from(from).r#type(r#type).to(to).build(), summary).await
            }
            Self::Remove { id } => context.write(RemoveLink::builder().id(id).build(), summary).await,
            Self::List { id, direction, r#type, paging } => {
                let request = ListLinks::builder().id(id).maybe_direction(direction).maybe_type(r#type);
                context.list(request.build(), paging).await
            }
        }
    }
}

fn summary(link: &Link) -> Card {
    let state = if link.removed { "removed" } else { "linked" };
    Card::new(format!("{state} {}: {} {} {}", link.id, link.from, link.r#type, link.to))
}

pub fn card(link: &Link) -> Card {
    summary(link).value("recorded", output::byline(&link.author, None, link.recorded_at))
}

impl Row for Link {
    const HEADINGS: &[&str] = &["ID", "FROM", "TYPE", "TO", "BY"];

    fn cells(&self) -> Vec<String> {
        let Self { id, from, r#type, to, author, .. } = self.clone();
        vec![id, from, r#type, to, author.name]
    }
}
