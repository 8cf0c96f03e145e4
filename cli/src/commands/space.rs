//! `daybook space`

use clap::Subcommand;
use daybook_client::{CreateSpace, ListSpaces, Space};

use crate::context::{Context, Paging};
use crate::failure::Failure;
use crate::output::{self, Card, Row};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Make a space; needs the admin role
    #[command(alias = "add")]
    Create {
        /// ASCII letters, digits, `.`, `-` and `_`
        name: String,
    },
    /// List the spaces that the token reaches
    List(Paging),
}

impl Verb {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self {
            Self::Create { name } => {
                let request = CreateSpace::builder().name(name).build();
                context.write(request, |space| Card::new(format!("created space {}", space.name))).await
            }
            Self::List(paging) => context.list(ListSpaces::default(), paging).await,
        }
    }
}

impl Row for Space {
    const HEADINGS: &[&str] = &["NAME", "PARTITION", "CREATED"];

    fn cells(&self) -> Vec<String> {
        vec![self.name.clone(), self.partition.to_string(), output::time(self.created_at)]
    }
}
