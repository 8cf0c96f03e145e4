//! `daybook progress`

use clap::{Args, Subcommand};
use daybook_client::{GetProgress, ListProgress, LogProgress, Order, Progress, ProgressKind, Time};

use crate::context::{Context, Paging};
use crate::failure::Failure;
use crate::input::{Text, some, word};
use crate::output::{self, Card, Row};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Record an entry
    #[command(alias = "add")]
    Log(Log),
    /// List entries, oldest first; the --run flag keeps to one run
    List(List),
    /// Show an entry whole
    Show {
        /// The entry
        id: String,
    },
}

#[derive(Args)]
pub struct Log {
    /// The entry, or - for stdin
    text: Text,
    /// `done` unless set; the others stay open until a later entry closes them
    #[arg(long, value_parser = word::<ProgressKind>(ProgressKind::WORDS))]
    kind: Option<ProgressKind>,
    /// The task that it belongs to
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// The fence of the claim on --task, which renews its lease
    #[arg(long, requires = "task")]
    fence: Option<u64>,
    /// Open entries that this one settles
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    closes: Vec<String>,
    /// Earlier entries that this one stands in for in recall
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    summarizes: Vec<String>,
    /// A URL, a path or a record's id
    #[arg(long = "ref", value_name = "REF")]
    refs: Vec<String>,
    /// The person or thing that it is about
    #[arg(long)]
    subject: Option<String>,
    /// When it happened, if not now
    #[arg(long, value_name = "TIME")]
    occurred_at: Option<Time>,
}

#[derive(Args)]
pub struct List {
    /// Only entries that are still open
    #[arg(long)]
    open: bool,
    /// Only this kind
    #[arg(long, value_parser = word::<ProgressKind>(ProgressKind::WORDS))]
    kind: Option<ProgressKind>,
    /// Only this task's
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Only about this subject
    #[arg(long)]
    subject: Option<String>,
    /// Which come first
    #[arg(long, value_parser = word::<Order>(Order::WORDS))]
    order: Option<Order>,
    #[command(flatten)]
    paging: Paging,
}

impl Verb {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self {
            Self::Log(log) => log.run(context).await,
            Self::List(list) => list.run(context).await,
            Self::Show { id } => context.read(GetProgress::builder().id(id).build(), card).await,
        }
    }
}

impl Log {
    async fn run(self, context: &Context) -> Result<(), Failure> {
        let request = LogProgress::builder()
            .text(self.text.read()?)
            .maybe_kind(self.kind)
            .maybe_task(self.task)
            .maybe_fence(self.fence)
            .maybe_closes(some(self.closes))
            .maybe_summarizes(some(self.summarizes))
            .maybe_refs(some(self.refs))
            .maybe_subject(self.subject);
        let summary = |entry: &Progress| Card::new(format!("logged {}: {}", entry.id, kind(entry)));
        context.write_dated(request.build(), self.occurred_at, summary).await
    }
}

impl List {
    async fn run(self, context: &Context) -> Result<(), Failure> {
        let request = ListProgress::builder()
            .maybe_run(context.global.run_filter.clone())
            .maybe_open(self.open.then_some(true))
            .maybe_kind(self.kind)
            .maybe_task(self.task)
            .maybe_subject(self.subject)
            .maybe_order(self.order);
        context.list(request.build(), self.paging).await
    }
}

fn kind(entry: &Progress) -> String {
    if entry.open { format!("{}, open", entry.kind) } else { entry.kind.to_string() }
}

pub fn card(entry: &Progress) -> Card {
    Card::new(format!("{}  {}", entry.id, kind(entry)))
        .maybe("task", entry.task.as_ref())
        .maybe("subject", entry.subject.as_ref())
        .value("closes", entry.closes.join(", "))
        .maybe("closed by", entry.closed_by.as_ref())
        .value("summarizes", entry.summarizes.join(", "))
        .maybe("summary", entry.summarized_by.as_ref())
        .value("refs", entry.refs.join(", "))
        .maybe("occurred", (entry.occurred_at != entry.recorded_at).then(|| output::time(entry.occurred_at)))
        .value("recorded", output::byline(&entry.author, entry.run.as_deref(), entry.recorded_at))
        .maybe("words", entry.missing_words)
        .block("Text", Some(&entry.text))
}

impl Row for Progress {
    const HEADINGS: &[&str] = &["ID", "WHEN (UTC)", "KIND", "RUN", "TASK", "TEXT"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.id.clone(),
            output::short_time(self.occurred_at),
            kind(self),
            self.run.clone().unwrap_or_default(),
            self.task.clone().unwrap_or_default(),
            self.text.clone(),
        ]
    }
}
