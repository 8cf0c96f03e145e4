//! `daybook review`: all that waits for a human.

use clap::{Args, Subcommand};
use daybook_client::{
    ApproveDocument, ApproveFinding, DenyApproval, Document, Finding, GetRecord, GrantApproval, ListReviews,
    Record, RecordType, RejectDocument, RejectFinding, VersionInfo, Waiting, WaitingType,
};

use super::record::{self, typed};
use super::version::{self, Judgement, judge};
use super::{document, finding, task};
use crate::context::{Context, Paging};
use crate::failure::Failure;
use crate::input::{Text, optional, word};
use crate::output::Card;

#[derive(Args)]
pub struct Review {
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Verb {
    /// Show all that waits, oldest first, each proposal with what it would replace; the default
    List(List),
    /// Approve a version of a finding or document, as a human
    Approve(Judged),
    /// Reject a version of a finding or document, as a human
    Reject(Judged),
    /// Grant a request for approval, as a human other than the one who made it
    Grant(Decided),
    /// Deny a request for approval, as a human
    Deny(Decided),
}

#[derive(Args, Default)]
struct List {
    /// Only of this type
    #[arg(long, value_parser = word::<WaitingType>(WaitingType::WORDS))]
    r#type: Option<WaitingType>,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Args)]
struct Judged {
    /// The finding or document
    id: String,
    #[command(flatten)]
    judgement: Judgement,
}

#[derive(Args)]
struct Decided {
    /// The request
    id: String,
    /// Why, or - for stdin
    #[arg(long, value_name = "TEXT")]
    reason: Option<Text>,
}

impl Review {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self.verb.unwrap_or_else(|| Verb::List(List::default())) {
            Verb::List(List { r#type, paging }) => {
                context.cards(ListReviews::builder().maybe_type(r#type).build(), paging, card).await
            }
            Verb::Approve(Judged { id, judgement }) => match is_finding(context, &id).await? {
                true => judge!(context, ApproveFinding, id, judgement, finding::summary),
                false => judge!(context, ApproveDocument, id, judgement, document::view::summary),
            },
            Verb::Reject(Judged { id, judgement }) => match is_finding(context, &id).await? {
                true => judge!(context, RejectFinding, id, judgement, finding::summary),
                false => judge!(context, RejectDocument, id, judgement, document::view::summary),
            },
            Verb::Grant(Decided { id, reason }) => {
                let request = GrantApproval::builder().id(id).maybe_reason(optional(reason)?);
                context.write(request.build(), task::approval_summary).await
            }
            Verb::Deny(Decided { id, reason }) => {
                let request = DenyApproval::builder().id(id).maybe_reason(optional(reason)?);
                context.write(request.build(), task::approval_summary).await
            }
        }
    }
}

async fn is_finding(context: &Context, id: &str) -> Result<bool, Failure> {
    match context.lookup(GetRecord::builder().id(id).build())?.await?.r#type {
        RecordType::Approval => Err(Failure::refused(
            format!("{id} is a request for approval"),
            format!("use `daybook review grant {id}` or `daybook review deny {id}`"),
        )),
        other => Ok(other == RecordType::Finding),
    }
}

fn card(waiting: &Waiting) -> Card {
    let Waiting { id, version, .. } = waiting;
    let (card, next) = match (&waiting.approval, &waiting.proposed) {
        (Some(approval), _) => (task::approval_card(approval), format!("grant|deny {id}")),
        (None, Some(proposed)) => {
            (record::card(proposed), format!("approve|reject {id} --version {version}"))
        }
        (None, None) => return Card::new(format!("{}: {id}", waiting.r#type)),
    };
    let next = match waiting.r#type {
        WaitingType::Conflict => format!("reject {id} --version {version}, or correct the system of record"),
        _ => next,
    };
    let card = Card::new(format!("== {} ==", waiting.r#type.as_str().to_uppercase())).then(card);
    waiting.current.iter().fold(card, with_current).lines("Decide", [format!("daybook review {next}")])
}

fn with_current(card: Card, current: &Record) -> Card {
    let whose =
        |it: &VersionInfo| format!("Would replace version {} by {}: ", it.version, version::writer(it));
    match (typed::<Finding>(current), typed::<Document>(current)) {
        (Some(finding), _) => card.block(whose(&finding) + "Text", Some(&finding.text)),
        (_, Some(document)) => document::view::content(card, &document, &whose(&document)),
        _ => card,
    }
}
