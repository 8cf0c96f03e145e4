//! `daybook thread`

use clap::Subcommand;
use daybook_client::{
    AppendMessages, ClearThread, ListMessages, ListThreads, Message, NewMessage, Order, PopMessage, Thread,
    ThreadChange,
};

use crate::context::{Context, Paging};
use crate::failure::Failure;
use crate::input::{Text, some, word};
use crate::output::{self, Card, Row};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List threads, oldest first
    List {
        /// Only those with this name
        #[arg(long)]
        name: Option<String>,
        /// Only about this subject
        #[arg(long)]
        subject: Option<String>,
        /// Also those that were cleared, and are not yet erased
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show a thread's messages, oldest first
    Show {
        /// The thread's name
        name: String,
        /// Only those with this label
        #[arg(long = "label", value_name = "LABEL")]
        labels: Vec<String>,
        /// Which come first
        #[arg(long, value_parser = word::<Order>(Order::WORDS))]
        order: Option<Order>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Add a message; a name that has no thread starts one
    #[command(alias = "add")]
    Append {
        /// The thread's name
        name: String,
        /// The message, or - for stdin
        text: Text,
        /// Such as user or assistant
        #[arg(long)]
        role: Option<String>,
        /// The person or thing that the thread is about
        #[arg(long)]
        subject: Option<String>,
        /// Have retention pass over the thread until it is cleared
        #[arg(long)]
        keep: bool,
    },
    /// Take the last message out
    Pop {
        /// The thread's name
        name: String,
    },
    /// End a thread and free its name; its words stay in history until retention erases them
    Clear {
        /// The thread's name
        name: String,
    },
}

impl Verb {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self {
            Self::List { name, subject, all, paging } => {
                let request = ListThreads::builder().maybe_name(name).maybe_subject(subject);
                context.list(request.maybe_all(all.then_some(true)).build(), paging).await
            }
            Self::Show { name, labels, order, paging } => {
                let request =
                    ListMessages::builder().thread(name).maybe_label(some(labels)).maybe_order(order);
                context.cards(request.build(), paging, message_card).await
            }
            Self::Append { name, text, role, subject, keep } => {
                let message = NewMessage::builder().text(text.read()?).maybe_role(role).build();
                let request = AppendMessages::builder().thread(name).messages(vec![message]);
                let request = request.maybe_subject(subject).maybe_keep(keep.then_some(true)).build();
                context
                    .write(request, |change| Card::new(format!("appended {}", change.messages.join(", "))))
                    .await
            }
            Self::Pop { name } => context.write(PopMessage::builder().thread(name).build(), popped).await,
            Self::Clear { name } => context.write(ClearThread::builder().thread(name).build(), cleared).await,
        }
    }
}

fn popped(change: &ThreadChange) -> Card {
    change.removed.as_ref().map_or_else(|| Card::new("there is no message to pop"), message_card)
}

fn cleared(change: &ThreadChange) -> Card {
    change.thread.as_ref().map_or_else(|| Card::new("there is no thread to clear"), card)
}

fn state(thread: &Thread) -> &'static str {
    match (thread.cleared, thread.keep) {
        (true, _) => "cleared",
        (false, true) => "kept",
        (false, false) => "open",
    }
}

pub fn card(thread: &Thread) -> Card {
    Card::new(format!("{}  {}  {}", thread.id, state(thread), thread.name))
        .maybe("subject", thread.subject.as_ref())
        .value("messages", thread.length)
        .value("last write", output::byline(&thread.author, None, thread.last_write_at))
        .maybe("expires", thread.expires_at.map(output::time))
        .maybe("words", thread.missing_words)
}

pub fn message_card(message: &Message) -> Card {
    let Message { id, role, content, text, .. } = message;
    let content = (text.is_none() && !content.is_null()).then(|| format!("{content:#}"));
    let removed = if message.removed { ", removed" } else { "" };
    Card::new(format!("{id}  {}{removed}", role.as_deref().unwrap_or("message")))
        .value("labels", message.labels.join(", "))
        .maybe("in chunks", (message.chunks > 0).then(|| format!("{} bytes", message.size)))
        .value("recorded", output::byline(&message.author, message.run.as_deref(), message.recorded_at))
        .maybe("words", message.missing_words)
        .block("Text", text.as_deref())
        .block("Content", content.as_deref())
}

impl Row for Thread {
    const HEADINGS: &[&str] = &["ID", "STATE", "MESSAGES", "LAST WRITE (UTC)", "SUBJECT", "NAME"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.id.clone(),
            state(self).to_owned(),
            self.length.to_string(),
            output::short_time(self.last_write_at),
            self.subject.clone().unwrap_or_default(),
            self.name.clone(),
        ]
    }
}
